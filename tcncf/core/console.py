"""Talking to whoever called: progress bars, text on any system, and the name of our own command."""

import io
import os
import shlex
import shutil
import sys
import sysconfig
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tcncf.core.progress import Progress, silent

_BAR_FORMAT = "{desc} {percentage:3.0f}% |{bar:30}| {elapsed}"
_BAR_SECONDS = 0.25

# Importing pooch or Optuna in a notebook gives this warning, about widgets that our bars do not use.
warnings.filterwarnings("ignore", "IProgress not found", module="tqdm")


@contextmanager
def progress_or_bar(progress: Progress | None) -> Iterator[Progress]:
    """The caller's own listener if there is one; otherwise a bar, where a person is there to see it."""
    if progress is not None:
        yield progress
        return
    if not _is_watched():
        yield silent
        return

    # Plain text, which a terminal and every kind of notebook can redraw.
    from tqdm import tqdm

    stream = sys.stdout if _is_notebook() else sys.stderr
    screen = shutil.get_terminal_size()  # tqdm's own measure hides the bar on a terminal that states no size
    bar = None

    def show(phase: str, done: float) -> None:
        nonlocal bar
        if bar is None:
            bar = tqdm(
                total=1,
                desc=phase,
                file=stream,
                ncols=screen.columns,
                nrows=screen.lines,
                bar_format=_BAR_FORMAT,
                mininterval=_BAR_SECONDS,
                miniters=0,
            )
        if phase != bar.desc:
            bar.n = min(done, 1)
            bar.set_description_str(phase)
        bar.update(min(done, 1) - bar.n)

    try:
        yield show
        if bar is not None:
            show("Done", 1)
    finally:
        if bar is not None:
            bar.close()


def write_utf8() -> None:
    """Windows gives redirected output a regional encoding, in which most of the world's titles cannot be written."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def program() -> str:
    """What to type in a terminal to run this copy of TCNCF: `tcncf`, or its path where that is not on PATH."""
    ours = shutil.which("tcncf", path=sysconfig.get_path("scripts"))
    if ours is None:
        return f"{quoted(sys.executable)} -m tcncf"
    found = shutil.which("tcncf")
    if found and Path(found).samefile(ours):
        return "tcncf"
    return quoted(ours)


def quoted(path: str) -> str:
    if os.name != "nt":
        return shlex.quote(path)
    # Git Bash reads a backslash as an escape, and every shell on Windows takes forward slashes.
    path = path.replace("\\", "/")
    return f'"{path}"' if " " in path else path


def _is_notebook() -> bool:
    return "ipykernel" in sys.modules


def _is_watched() -> bool:
    return _is_notebook() or (sys.stderr is not None and sys.stderr.isatty())
