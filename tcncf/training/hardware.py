"""Setting the machine up for training."""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from tcncf.core.config import Settings

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4


def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def uses_bfloat16(settings: Settings) -> bool:
    """For the towers' layers in training. Weights, losses and all scoring stay in float32."""
    wanted = settings.bfloat16 and "bfloat16" in settings.in_use() and device().type == "cpu"
    return wanted and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


@contextmanager
def training_mode(threads: int) -> Iterator[None]:
    if platform.libc_ver()[0] == "glibc":
        # By default each step's activations go back to the system and are faulted in again, page by page.
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, 512 << 20)
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    # Weight decay drives unused weights towards denormal numbers, on which processors crawl.
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(before)


def describe(settings: Settings) -> str:
    if torch.cuda.is_available():
        return torch.cuda.get_device_name()
    capabilities = torch.cpu.get_capabilities()
    name = capabilities.get("cpu_name") or platform.machine()
    threads, lowered = settings.threads, ", bfloat16" * uses_bfloat16(settings)
    return f"{name} ({torch.backends.cpu.get_cpu_capability()}{lowered}), {threads} thread{'s' * (threads > 1)}"
