"""Tensors on disk: a run's weights, its checkpoint, and what it trained before its epochs."""

import json
from collections.abc import Callable
from pathlib import Path

import safetensors
import safetensors.torch
from filelock import FileLock

from tcncf.core import files
from tcncf.core.errors import UserError
from tcncf.core.progress import Stopwatch
from tcncf.models.model import Tensors
from tcncf.workspace import migration

FORMAT = 2


def write(path: Path, tensors: Tensors, **notes: str) -> None:
    # Copied, since the format refuses tensors that share memory, as shared embeddings do.
    copies = {name: tensor.to("cpu", copy=True).contiguous() for name, tensor in tensors.items()}
    files.write(path, safetensors.torch.save(copies, notes | {"tcncf_format": str(FORMAT)}))


def read(path: Path) -> tuple[Tensors, dict[str, str]]:
    try:
        with safetensors.safe_open(path, "pt") as file:
            names = file.keys()
            return {name: file.get_tensor(name).clone() for name in names}, file.metadata() or {}
    except safetensors.SafetensorError as error:
        raise UserError(f"{path.name} of {path.parent.name} is damaged.") from error


def read_into(path: Path, live: Tensors) -> dict[str, str]:
    """Copy the file's tensors into these, and return its notes."""
    stored, notes = read(path)
    misfit = UserError(f"{path.name} of {path.parent.name} is damaged, or the code of its model has changed.")
    if "tcncf_format" not in notes:
        try:
            stored = migration.tensors(stored, live)
        except (KeyError, RuntimeError, ValueError) as error:
            raise misfit from error
    if _shapes(stored) != _shapes(live):
        raise misfit
    for name, tensor in live.items():
        tensor.copy_(stored[name])
    return notes


class StoredInputs:
    """Computes each input once. Its first cost counts towards every run that uses it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.seconds = 0.0
        self.busy_seconds = 0.0

    def __call__(self, name: str, compute: Callable[[], Tensors]) -> Tensors:
        path = self.folder / f"{name}.safetensors"
        with FileLock(self.folder / f"{name}.lock"):
            if not path.exists():
                watch = Stopwatch()
                write(path, compute(), seconds=json.dumps(watch.read()))
        tensors, notes = read(path)
        seconds, busy_seconds = json.loads(notes["seconds"])
        self.seconds += seconds
        self.busy_seconds += busy_seconds
        return tensors


def _shapes(tensors: Tensors) -> dict[str, tuple[int, ...]]:
    return {name: tuple(tensor.shape) for name, tensor in tensors.items()}
