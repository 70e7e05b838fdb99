"""The process that trains for the app and for studies, and the handle that its parent keeps.

The parent sends one line for each run and gets one back. When the parent dies the pipe closes, and the
worker goes with it.
"""

import json
import os
import subprocess
import sys
import threading
import traceback
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue

import psutil

from tcncf.core import plugins
from tcncf.core.errors import UserError
from tcncf.workspace.store import Run

IDLE_NICENESS = 10


class Worker:
    def __init__(self, niceness: int) -> None:
        self.niceness = niceness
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
                process_group=0,  # Ctrl+C is for the parent to handle
            )
        return self._process

    def execute(self, run: Run, inputs: Path | None = None) -> None:
        """Returns when the run has ended, or the worker has died and left it interrupted."""
        process = self.start()
        assert process.stdin and process.stdout
        if self._is_closed:
            self._end_process()
        order = [str(run.folder), str(inputs) if inputs else None, plugins.loaded()]
        with suppress(OSError, ValueError):
            print(json.dumps(order), file=process.stdin, flush=True)
            if not process.stdout.readline():
                process.wait()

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
    from tcncf.workspace import runner

    threading.Thread(target=listen, daemon=True).start()
    while True:
        folder, inputs, sources = json.loads(orders.get())
        run = Run(Path(folder))
        try:
            for source in sources:
                plugins.load_source(plugins.Plugin(*source))
            with run.locked():
                run.ticket.unlink(missing_ok=True)
                if not run.record.outcome:
                    runner.execute(run, inputs=Path(inputs) if inputs else None)
        except UserError:
            pass  # the run's record says why, or another process has the run
        except Exception:
            traceback.print_exc()
        print("done", file=replies, flush=True)


if __name__ == "__main__":
    _serve(int(sys.argv[1]))
