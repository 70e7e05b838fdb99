"""Setting the machine up for training."""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import psutil
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

from tcncf.core.errors import UserError, option
from tcncf.core.settings import Settings
from tcncf.models.giving_way import giving_way

# Options of glibc's mallopt, and how much freed memory it may keep.
_M_TRIM_THRESHOLD = -1
_M_MMAP_MAX = -4
_KEPT_BYTES = 512 << 20
# The rest is left for the system and the app.
_USABLE_SHARE = 0.8


def device(settings: Settings) -> torch.device:
    """A model without the setting `device` never touches a GPU."""
    wanted = settings.get("device", "cpu")
    if wanted == "cpu":
        return torch.device("cpu")
    problem = _gpu_problem()
    if problem is None:
        return torch.device("cuda")
    if wanted == "cuda":
        raise UserError(f"The GPU cannot be used ({problem}); choose {option('device', 'cpu')}.")
    return torch.device("cpu")


def usable_bytes(settings: Settings) -> float:
    if device(settings).type == "cuda":
        return _USABLE_SHARE * torch.cuda.get_device_properties().total_memory
    return _USABLE_SHARE * psutil.virtual_memory().total


def uses_bfloat16(settings: Settings) -> bool:
    """For the towers' layers in training. Weights, losses and all scoring stay in float32."""
    if not settings.get("bfloat16") or device(settings).type != "cpu":
        return False
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def is_out_of_memory(error: BaseException) -> bool:
    """torch's CPU allocator raises a RuntimeError, in other words on Windows than elsewhere."""
    return isinstance(error, MemoryError | torch.OutOfMemoryError) or "DefaultCPUAllocator" in str(error)


@contextmanager
def training_mode(threads: int) -> Iterator[None]:
    if platform.libc_ver()[0] == "glibc":
        # By default each step's activations go back to the system and are faulted in again, page by page.
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, _KEPT_BYTES)
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    # Weight decay drives unused weights towards denormal numbers, on which processors crawl.
    torch.set_flush_denormal(True)
    try:
        with giving_way(threads):
            yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(before)


@contextmanager
def repeatable(place: torch.device) -> Iterator[None]:
    """A GPU has a generator of its own, and its fastest sums add up in another order each time."""
    if place.type != "cuda":
        yield
        return
    before = torch.get_deterministic_debug_mode()
    # "warn" lets a plug-in use an operation that has no ordered form. It leaves attention to `sdpa_kernel`.
    torch.set_deterministic_debug_mode("warn")
    try:
        with torch.random.fork_rng(devices=[place]), sdpa_kernel(SDPBackend.MATH):
            torch.cuda.manual_seed(torch.initial_seed())
            yield
    finally:
        torch.set_deterministic_debug_mode(before)


def describe(settings: Settings) -> str:
    if device(settings).type == "cuda":
        return torch.cuda.get_device_name()
    name = torch.cpu.get_capabilities().get("cpu_name") or platform.machine()
    threads = "1 thread" if settings.threads == 1 else f"{settings.threads} threads"
    precision = ", bfloat16" if uses_bfloat16(settings) else ""
    return f"{name} ({torch.backends.cpu.get_cpu_capability()}{precision}), {threads}"


@cache
def _gpu_problem() -> str | None:
    """A card that is present may still be too old for this torch, or full."""
    if not torch.cuda.is_available():
        return "torch finds none"
    try:
        trial = torch.ones(8, 8, device="cuda")
        (trial @ trial).relu().sum().item()
    except RuntimeError as error:
        return str(error).partition("\n")[0]
    return None
