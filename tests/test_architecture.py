import ast
import subprocess
import sys

from conftest import ROOT

# A folder may import from itself and from those before it.
LAYERS = [
    "core",
    "data",
    "models",
    "evaluation",
    "training",
    "recommendation",
    "teaching",
    "workspace",
    "studies",
    "charts",
    "api",
    "__init__",
    "plugin",
    "ui",
    "cli",
    "__main__",
]
LEVEL = {name: level for level, name in enumerate(LAYERS)}


def imports_of(file):
    for node in ast.walk(ast.parse(file.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


def test_imports_point_one_way():
    for file in (ROOT / "tcncf").rglob("*.py"):
        part = file.relative_to(ROOT / "tcncf").parts[0].removesuffix(".py")
        for package, *inner in imports_of(file):
            assert package != "pickle" and (package != "streamlit" or part == "ui"), file
            assert package != "tcncf" or LEVEL[inner[0]] <= LEVEL[part], (file, inner)


def test_reading_data_needs_neither_torch_nor_streamlit():
    script = (
        "import sys, tcncf.cli.main, tcncf.cli.data, tcncf.cli.runs; print({'torch', 'streamlit'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_pages_and_commands_go_through_the_api():
    files = [
        ROOT / "app.py",
        *(file for folder in ("pages", "tcncf/ui", "tcncf/cli") for file in (ROOT / folder).rglob("*.py")),
    ]
    for file in files:
        for package, *inner in imports_of(file):
            assert package != "tcncf" or inner[0] in ("api", "core", "charts", "ui", "cli"), (file, inner)
