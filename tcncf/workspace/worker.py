"""The process that trains for the app and for studies, and the handle that its parent keeps.

The parent sends one line for each job and gets one back. When the parent dies the pipe closes, and the
worker goes with it.
"""

import json
import os
import pkgutil
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import psutil

from tcncf.core import plugins
from tcncf.core.errors import UserError
from tcncf.workspace.store import Run

IDLE_NICENESS = 10


class Worker:
    def __init__(self, niceness: int, environment: dict[str, str] | None = None) -> None:
        self.niceness = niceness
        self.environment = environment or {}
        self._is_closed = False
        self._process: subprocess.Popen[str] | None = None

    def start(self) -> subprocess.Popen[str]:
        """Start, unless it is running. Done early, this has torch imported before the first run."""
        if not self._process or self._process.poll() is not None:
            self._end_process()
            self._process = subprocess.Popen(
                # -P: a file in the current folder must not stand in for a library.
                [sys.executable, "-P", "-m", __name__, str(self.niceness)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
                env=os.environ | self.environment,
                process_group=0,  # Ctrl+C is for the parent to handle
            )
        return self._process

    def execute(self, run: Run, inputs: Path | None = None) -> None:
        """Returns when the run has ended, or the worker has died and left it interrupted."""
        self.call(_train, str(run.folder), str(inputs) if inputs else None)

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Call a module's function there, with arguments and a result that JSON can hold. None if it broke."""
        process = self.start()
        assert process.stdin and process.stdout
        if self._is_closed:
            self._end_process()
        order = [f"{function.__module__}:{function.__name__}", arguments, plugins.loaded()]
        with suppress(OSError, ValueError):
            print(json.dumps(order), file=process.stdin, flush=True)
            if reply := process.stdout.readline():
                return json.loads(reply)
            process.wait()
        return None

    def close(self) -> None:
        self._is_closed = True
        self._end_process()

    def _end_process(self) -> None:
        if process := self._process:
            process.kill()
            with suppress(OSError), process:  # closes the pipes and waits
                pass


def lower_priority(niceness: int) -> None:
    """Let other programs go first. `niceness` is Unix's, from 0 to 19; Windows has a few classes instead."""
    if not psutil.WINDOWS:
        os.nice(niceness)
    elif niceness >= IDLE_NICENESS:
        psutil.Process().nice(psutil.IDLE_PRIORITY_CLASS)
    elif niceness > 0:
        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)


def _serve(niceness: int) -> None:
    orders: SimpleQueue[str] = SimpleQueue()

    def listen() -> None:
        for line in sys.stdin:
            orders.put(line)
        os._exit(0)

    lower_priority(niceness)
    # What a plug-in prints must not pass for our reply.
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    import_module("tcncf.workspace.runner")  # and torch with it, before the first job

    threading.Thread(target=listen, daemon=True).start()
    while True:
        function, arguments, sources = json.loads(orders.get())
        result = None
        try:
            for source in sources:
                plugins.load_source(plugins.Plugin(*source))
            result = pkgutil.resolve_name(function)(*arguments)
        except Exception:
            traceback.print_exc()
        print(json.dumps(result), file=replies, flush=True)


def _train(folder: str, inputs: str | None) -> None:
    from tcncf.workspace import runner

    run = Run(Path(folder))
    # The run's record says why, or another process has the run.
    with suppress(UserError), run.locked():
        run.ticket.unlink(missing_ok=True)
        if not run.record.outcome:
            runner.execute(run, inputs=Path(inputs) if inputs else None)


if __name__ == "__main__":
    _serve(int(sys.argv[1]))
