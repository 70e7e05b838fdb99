"""./start on machines that we do not have, played by shell scripts that install nothing."""

import os
import shutil
import subprocess

import pytest
from conftest import ROOT

pytestmark = pytest.mark.skipif(os.name != "posix", reason="the stand-ins are shell scripts")

FAKE_PYTHON = """#!/bin/sh
here=$(dirname "$0")
case "$*" in
*platform*) printf '{description}\\n' ;;
*"import pip"*) [ -e "$here/pip" ] ;;
"-m venv --clear "*)
    rm -rf "$4" && mkdir -p "$4/{programs}" && cp "$0" "$4/{programs}/python"
    [ -z "$NO_ENSUREPIP" ] && touch "$4/{programs}/pip" ;;
"-m pip install "*)
    echo "$*" >> "$PIP_LOG"
    printf '#!/bin/sh\\necho "tcncf $* in $PWD"' > "$here/tcncf" && chmod +x "$here/tcncf"
    [ -z "$NO_NETWORK" ] ;;
*) echo "python $*" ;;
esac
"""


class Machine:
    def __init__(self, folder):
        self.folder, self.checkout, self.path = folder, folder / "my checkout", folder / "path"
        self.checkout.mkdir()
        self.path.mkdir()
        for name in ("start", ".python-version", "requirements.txt", "pyproject.toml"):
            shutil.copy(ROOT / name, self.checkout)
        for tool in ("dirname", "tr", "cat", "cksum", "cut", "touch", "rm", "mkdir", "cp", "chmod"):
            (self.path / tool).symlink_to(shutil.which(tool))
        self.add("uname", "#!/bin/sh\necho Linux")

    def add(self, name, script):
        (self.path / name).write_text(script)
        (self.path / name).chmod(0o755)

    def add_python(self, name, description="3 14 Linux x86_64", programs="bin"):
        self.add(name, FAKE_PYTHON.format(description=description, programs=programs))

    def start(self, *words, **variables):
        environment = {"PATH": self.path, "PIP_LOG": self.folder / "pip.log", **variables}
        command = [self.checkout / "start", *words]
        return subprocess.run(command, env=environment, cwd=self.folder, capture_output=True, text=True)

    def refusal(self, **variables):
        done = self.start(**variables)
        assert done.returncode == 1 and not done.stdout
        return done.stderr

    def starts_the_app(self, **variables):
        return self.start(**variables).stdout.startswith("tcncf app")

    @property
    def installs(self):
        return len((self.folder / "pip.log").read_text().splitlines()) // 2


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


def test_it_installs_once_and_runs_any_command_in_the_callers_folder(machine):
    machine.add_python("python3")
    first = machine.start("--port", "9000")
    assert first.stdout == f"tcncf app --port 9000 in {machine.folder}\n"
    assert f'source "{machine.checkout}/.venv/bin/activate"' in first.stderr
    assert machine.start("train", "my.csv").stdout == f"tcncf train my.csv in {machine.folder}\n"
    assert machine.installs == 1
    assert machine.start("test", "-q").stdout == "python -P -m pytest -q\n"


@pytest.mark.parametrize("minor", [9, 13, 15])
def test_a_wrong_version_is_named_and_a_second_try_works(machine, minor):
    machine.add_python("python3", f"3 {minor} Linux x86_64")
    assert f"needs Python 3.14, and python3 is Python 3.{minor}; install" in machine.refusal()
    assert not (machine.checkout / ".venv").exists()
    machine.add_python("python3.14", "3 14 Linux x86_64")
    assert machine.starts_the_app()


def test_a_python_that_is_named_is_not_swapped_for_another(machine):
    machine.add_python("python3")
    assert "nowhere does not run" in machine.refusal(PYTHON="nowhere")


@pytest.mark.parametrize("left_behind", ["3 11 Linux x86_64", ""])
def test_a_venv_with_a_wrong_or_dead_python_is_made_anew(machine, left_behind):
    machine.add_python("python3")
    assert machine.starts_the_app()
    (machine.checkout / ".venv/bin/python").write_text(FAKE_PYTHON.format(description=left_behind, programs="bin"))
    second = machine.start()
    assert second.stdout.startswith("tcncf app") and "made anew" in second.stderr
    assert machine.installs == 2


@pytest.mark.parametrize(("fault", "advice"), [("NO_ENSUREPIP", "python3-venv"), ("NO_NETWORK", "installation failed")])
def test_after_a_failed_installation_a_second_try_works(machine, fault, advice):
    machine.add_python("python3")
    assert advice in machine.refusal(**{fault: "1"})
    assert machine.starts_the_app()


def test_a_moved_checkout_is_installed_again(machine):
    machine.add_python("python3")
    machine.start()
    machine.checkout = machine.checkout.rename(machine.folder / "moved")
    assert machine.starts_the_app() and machine.installs == 2


def test_an_intel_mac_and_an_intel_python_on_a_newer_mac(machine):
    machine.add("uname", "#!/bin/sh\necho Darwin")
    machine.add("sysctl", "#!/bin/sh\nexit 1")
    machine.add_python("python3", "3 14 Darwin x86_64")
    assert "no longer built for Intel Macs" in machine.refusal()
    machine.add("sysctl", "#!/bin/sh\necho 1")
    assert "python3 is built for Intel Macs; install" in machine.refusal()
    machine.add_python("python3.14", "3 14 Darwin arm64")
    assert machine.starts_the_app()


def test_git_bash(machine):
    machine.add("python3", "#!/bin/sh\necho 'Get it from the Microsoft Store' >&2; exit 49")
    machine.add_python("python", "3 14 Windows AMD64\\r", programs="Scripts")
    assert machine.starts_the_app() and machine.starts_the_app()
    assert machine.installs == 1 and (machine.checkout / ".venv/Scripts/tcncf").exists()
