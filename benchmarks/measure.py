"""What the benchmarks share: a stopwatch, a timed command, and a workspace that is thrown away."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from typing import Any, NamedTuple

# A child's peak memory starts at its parent's, so a small process stands between us and the command.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)
"""


class Finished(NamedTuple):
    output: bytes
    seconds: float
    peak_gigabytes: float

    @property
    def json(self) -> dict[str, Any]:
        return json.loads(self.output)


def seconds_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def command(*words: object, **environment: str) -> Finished:
    """`tcncf WORDS`, from start to exit, as a user's shell would run it."""
    line = [sys.executable, "-c", _LAUNCHER, sys.executable, "-P", "-m", "tcncf", *map(str, words)]
    done = subprocess.run(line, capture_output=True, check=True, env=os.environ | environment)
    seconds, kilobytes = done.stderr.splitlines()[-1].split()
    return Finished(done.stdout, float(seconds), int(kilobytes) * 1024 / 1e9)


def in_new_workspace(main: Callable[[], object]) -> None:
    with tempfile.TemporaryDirectory() as workspace:
        os.environ["TCNCF_HOME"] = workspace
        main()
