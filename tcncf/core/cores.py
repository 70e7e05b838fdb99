"""How many processor cores there are to use, and sharing them with other programs."""

import os
import sys
from contextlib import suppress

import psutil

from tcncf.core.errors import UserError

# How long an idle thread spins before it sleeps. GNU's OpenMP, which torch has on Linux, reads it as torch is imported.
SPIN_VARIABLE = "GOMP_SPINCOUNT"
SHORT_SPIN = "500"


def cores() -> int:
    if given := os.environ.get("TCNCF_CORES"):
        if not given.isdecimal() or not int(given):
            raise UserError(f"TCNCF_CORES should be a whole number above 0, not {given!r}.")
        return int(given)
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(allowed, psutil.cpu_count(logical=False) or allowed)


def share_two_cores() -> None:
    """torch's threads meet after every operation. While a browser has one core, the early thread spins on the core
    that the late one needs, and an epoch takes twelve times as long. With more cores, a run just leaves one free.
    """
    with suppress(UserError):  # it is raised again where the number matters
        if sys.platform == "linux" and "torch" not in sys.modules and cores() == 2:
            os.environ.setdefault(SPIN_VARIABLE, SHORT_SPIN)


def cores_for_a_run() -> int:
    if cores() == 2 and os.environ.get(SPIN_VARIABLE) == SHORT_SPIN:
        return 2
    return max(1, cores() - 1)
