"""From settings to a model, and whether it will fit in memory."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch

from tcncf.core import registry
from tcncf.core.errors import UserError
from tcncf.core.settings import Settings
from tcncf.data.training_data import TrainingData
from tcncf.models import hardware
from tcncf.models.channel import Channel
from tcncf.models.model import Model, is_self_trained
from tcncf.models.network import Network

FLOAT_BYTES = 4
# Weights, gradient, Adam's moments, the average, the best, and a checkpoint's copies of those.
COPIES_OF_WEIGHTS = 14
# Of the widest layer: its values and gradient, and the narrower layers' together.
COPIES_OF_ACTIVATIONS = 4


def build_model(data: TrainingData, settings: Settings) -> Model:
    """A model that is one channel becomes a network of that channel."""
    with seeded(settings.get("seed", 0)):
        built = registry.get("model", settings.model).build(data, settings)
    return Network({settings.model: built}) if isinstance(built, Channel) else built


@contextmanager
def seeded(*seed: int) -> Iterator[None]:
    """For plain PyTorch code, which draws from the global generator. The caller's own draws are left alone."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(int(np.random.default_rng(seed).integers(2**63)))
        yield


def parameter_count(module: torch.nn.Module) -> int:
    return sum(parameter.numel() for parameter in module.parameters() if parameter.requires_grad)


def check_fits(data: TrainingData, settings: Settings) -> None:
    """Refuse a run that this data, or this machine's memory, cannot support."""
    build = registry.get("model", settings.model).build
    if is_self_trained(build):
        _check_memory(build.bytes_needed(data, settings), settings, "try ials or item-knn instead")
    model = build_model(data, settings)
    if isinstance(model, Network):
        widths = [width for channel in model.channels.values() for _, width in channel.drawing().layers]
        pairs = min(settings.batch, len(data.history)) * (1 + settings.negatives)
        activations = pairs * max(widths, default=settings.factors)
        needed = FLOAT_BYTES * (COPIES_OF_WEIGHTS * parameter_count(model) + COPIES_OF_ACTIVATIONS * activations)
        _check_memory(needed, settings, "choose fewer factors, less depth or a smaller batch")


def _check_memory(needed: float, settings: Settings, advice: str) -> None:
    available = hardware.usable_bytes(settings)
    if needed > available:
        place = "the GPU" if hardware.device(settings).type == "cuda" else "this machine"
        raise UserError(
            f"{settings.model} needs about {needed / 1e9:,.0f} GB of memory on this data, "
            f"and {place} can spare {available / 1e9:.0f} GB; {advice}."
        )
