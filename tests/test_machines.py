"""What differs from machine to machine. Windows is simulated."""

import errno
import io
import os
import shutil
import subprocess
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from browser import serving
from conftest import ROOT

from tcncf import UserError
from tcncf.core import console, files, locks
from tcncf.ui import commands
from tcncf.workspace import worker


def refuse_at_first(monkeypatch, method, times):
    """Windows' answer while another process has the file open."""
    real, refusals = getattr(Path, method), iter(range(times))

    def refusing(path, *others):
        if next(refusals, None) is not None:
            raise PermissionError(errno.EACCES, "Access is denied", str(path))
        return real(path, *others)

    monkeypatch.setattr(files, "IS_WINDOWS", True)
    monkeypatch.setattr(Path, method, refusing)


def test_on_windows_a_reader_and_a_writer_wait_for_each_other(tmp_path, monkeypatch):
    refuse_at_first(monkeypatch, "replace", 5)
    refuse_at_first(monkeypatch, "read_bytes", 5)
    files.write(tmp_path / "run.json", "new")
    assert files.read(tmp_path / "run.json") == b"new"


def test_a_file_that_stays_locked_is_named_and_kept(tmp_path, monkeypatch):
    files.write(tmp_path / "run.json", "old")
    monkeypatch.setattr(files, "PATIENCE_SECONDS", 0.05)
    refuse_at_first(monkeypatch, "replace", 10**6)
    with pytest.raises(PermissionError) as refusal:
        files.write(tmp_path / "run.json", "new")
    assert refusal.value.filename == str(tmp_path / "run.json")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(("path", "cause"), [(".", "is a folder"), ("missing/out.csv", "there is no folder missing")])
def test_a_path_that_cannot_be_written_is_refused_in_a_sentence(tmp_path, monkeypatch, path, cause):
    monkeypatch.chdir(tmp_path)
    files.check_destination(Path("out.csv"))
    with pytest.raises(UserError, match=cause):
        files.check_destination(Path(path))


@pytest.mark.parametrize(("niceness", "classes"), [(0, []), (5, ["below normal"]), (15, ["idle"])])
def test_on_windows_workers_give_way_too(monkeypatch, niceness, classes):
    asked = []
    windows = SimpleNamespace(
        WINDOWS=True,
        BELOW_NORMAL_PRIORITY_CLASS="below normal",
        IDLE_PRIORITY_CLASS="idle",
        Process=lambda: SimpleNamespace(nice=asked.append),
    )
    monkeypatch.setattr(worker, "psutil", windows)
    worker.lower_priority(niceness)
    assert asked == classes


def test_a_command_runs_as_shown_in_a_terminal_that_knows_nothing_of_us(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", os.defpath)
    monkeypatch.setenv("TCNCF_HOME", str(tmp_path / "my class"))
    (tmp_path / "my class/runs/damaged").mkdir(parents=True)
    (tmp_path / "my class/runs/damaged/run.json").touch()
    shown = commands.as_typed_here("tcncf runs --json")
    monkeypatch.delenv("TCNCF_HOME")
    assert '"damaged"\n' in subprocess.run(shown, shell=True, cwd=tmp_path, capture_output=True, text=True).stdout


def test_a_command_is_short_where_tcncf_is_on_the_path(monkeypatch):
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"))
    monkeypatch.delenv("TCNCF_HOME")
    assert commands.as_typed_here("tcncf train tcncf") == "tcncf train tcncf"


def test_a_command_is_copied_whole_in_spite_of_disabled_exports(visit, tmp_path):
    command = "tcncf train '<b>my</b> data' --model ease"
    script = f"import streamlit as st\nfrom tcncf.ui.commands import show_command\nshow_command({command!r})\n"
    (tmp_path / "page.py").write_text(script + "st.title('Terminal')\nst.text_input('Prompt')")
    shutil.copytree(ROOT / ".streamlit", tmp_path / ".streamlit")
    streamlit = (sys.executable, "-m", "streamlit", "run", "page.py", "--server.headless=true", "--server.port")
    with serving(tmp_path, start=streamlit) as server:
        page = visit(server.url)
        page.get_by_role("button", name="Copy the command").click()
        page.get_by_label("Prompt").press("ControlOrMeta+v")
        assert page.get_by_label("Prompt").input_value() == commands.as_typed_here(command)


def test_looking_at_a_lock_disturbs_nobody_and_sees_a_dead_holder_go(tmp_path):
    lock = tmp_path / "lock"
    script = (
        "import pathlib, sys; from tcncf.core import locks\n"
        "with locks.working(pathlib.Path(sys.argv[1]), ''): print(flush=True); input()"
    )
    with subprocess.Popen(
        [sys.executable, "-c", script, lock], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as holder:
        holder.stdout.readline()
        assert locks.is_working(lock)
        with pytest.raises(locks.Busy, match="taken"), locks.editing(lock, "taken", wait=0):
            pass
        holder.kill()
    with ThreadPoolExecutor(4) as pages, locks.editing(lock, "taken", wait=0):
        assert not any(pages.map(locks.is_working, [lock] * 200))


def test_a_later_process_with_the_same_id_is_not_taken_for_the_holder(tmp_path, monkeypatch):
    with locks.working(tmp_path / "lock", ""):
        born = psutil.Process().create_time()
        monkeypatch.setattr(psutil.Process, "create_time", lambda process: born + 60)
        assert not locks.is_working(tmp_path / "lock")


@pytest.mark.parametrize("place", ["terminal", "notebook", "pipe"])
def test_a_progress_bar_shows_where_a_person_is(monkeypatch, place):
    screen = io.StringIO()
    screen.isatty = lambda: place == "terminal"
    monkeypatch.setattr(sys, "stdout", screen)
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    if place == "notebook":
        monkeypatch.setitem(sys.modules, "ipykernel", object())
    with console.progress_or_bar(None) as progress:
        progress("Epochs", 0.5)
    assert "Done   0%" not in screen.getvalue()
    assert ("Epochs" in screen.getvalue() and "Done 100%" in screen.getvalue()) == (place != "pipe")
