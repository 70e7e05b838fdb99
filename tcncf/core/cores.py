"""How many processor cores there are to use."""

import os

import psutil

from tcncf.core.errors import UserError


def cores() -> int:
    if given := os.environ.get("TCNCF_CORES"):
        if not given.isdecimal() or not int(given):
            raise UserError(f"TCNCF_CORES should be a whole number above 0, not {given!r}.")
        return int(given)
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(allowed, psutil.cpu_count(logical=False) or allowed)
