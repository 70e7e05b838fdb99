"""Sharing the processor with other programs, such as the browser that shows the run.

torch's threads meet after every operation, and one that is early spins for milliseconds. That is fastest on an idle
machine. But while another program has a core, the early thread spins on the very core that the late one needs, and an
epoch takes twelve times as long.

GNU's OpenMP, which torch has on Linux, spins only briefly whenever it has more threads than there are cores. So for as
long as the machine is busy, we keep a second team of threads, asleep. Unlike using fewer, that changes no result.
"""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import psutil
import torch

from tcncf.core.cores import cores

CAN_GIVE_WAY = sys.platform == "linux"
LOOK_EVERY_SECONDS = 0.1
# The system counts time in hundredths of a second, so less than this share of a core may be rounding.
NOISE = 0.25
# Enough numbers for torch to share out among its threads.
_TEAM_WORK = 1 << 17


@contextmanager
def giving_way(threads: int) -> Iterator[None]:
    if threads == 1 or not CAN_GIVE_WAY:
        yield
        return
    has_ended = threading.Event()
    watcher = threading.Thread(target=_watch, args=(cores() - threads, has_ended), daemon=True)
    watcher.start()
    try:
        yield
    finally:
        has_ended.set()
        watcher.join()


def _watch(spare_cores: int, has_ended: threading.Event) -> None:
    def is_crowded() -> bool:
        return cores_that_others_use(has_ended) > spare_cores + NOISE

    def keep_a_team() -> None:
        torch.ones(_TEAM_WORK)  # OpenMP makes a team for this thread, and keeps it until the thread ends
        while is_crowded():
            pass

    while not has_ended.is_set():
        if is_crowded():
            keeper = threading.Thread(target=keep_a_team, daemon=True)
            keeper.start()
            keeper.join()


def cores_that_others_use(has_ended: threading.Event) -> float:
    """Over the next moment; 0 if the work ends within it."""
    start, used = time.perf_counter(), _seconds_used_by_others()
    if has_ended.wait(LOOK_EVERY_SECONDS):
        return 0.0
    return (_seconds_used_by_others() - used) / (time.perf_counter() - start)


def _seconds_used_by_others() -> float:
    machine = psutil.cpu_times()
    return machine.user + machine.nice + machine.system - time.process_time()
