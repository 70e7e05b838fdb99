import ast
import subprocess
import sys

from conftest import ROOT

# A module may import from its own row and from those above it.
LAYERS = [
    "errors paths progress files config metrics exports",
    "data",
    "model optimiser losses hardware sampler evaluation defaults",
    "baselines training models fitting ranking lessons",
    "lab",
    "charts api __init__",
    "ui terminal",
    "cli __main__",
]
LEVEL = {name: level for level, names in enumerate(LAYERS) for name in names.split()}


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


def test_reading_results_needs_neither_torch_nor_streamlit():
    script = "import sys, tcncf.cli, tcncf.charts.report; print({'torch', 'streamlit'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
