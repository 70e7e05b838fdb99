"""Reading runs and studies of format 1. Files are converted as they are read, and stay as they are on disk."""

import re
from typing import TYPE_CHECKING, Any

from tcncf.core import resolving
from tcncf.core.errors import UserError
from tcncf.core.settings import Settings

if TYPE_CHECKING:
    from tcncf.models.model import Tensors

# What format 1 did, for the settings that it did not have.
_UNSTATED = {"split": "last", "clipping": 0}
# These scored from their training interactions alone, and their stored lists and ranks are those.
_CLASSICAL = ("popularity", "user-knn", "item-knn", "ease", "ials")
_RENAMES = [
    (r"aip\.(user|item)_table\.", r"aip.\1_side."),
    (r"autoencoders\.(user|item)\.", r"channels.aip.\1_side.autoencoder."),
    (r"(user|item|recent)_table\.", r"\1_embedding."),
    (r"\.embedding$", ".weight"),
    (r"first_of_(user|item)", r"tower.first.of_\1"),
    (r"(mlp|aip)\.layers\.", r"\1.tower.layers."),
    (r"(mlp|aip)\.bias$", r"\1.output.bias"),
    (r"gmf\.output$", "gmf.h"),
    (r"(user|item)_bias$", r"\1_bias.weight"),
]
# Format 1 numbered Adam's moments by their parameter's place. These are the parts of a name, in that order.
_CHANNEL_ORDER = ["gmf", "mlp", "aip", "time", "interactions", "attributes"]
_OWN_PARAMETER_ORDER = ["bias", "output", "user_bias", "item_bias"]
_PART_ORDER = [
    *("user_table", "item_table", "recent_table", "first_of_user", "first_of_item", "layers", "tower", "output"),
    *("ids", "encoder", "decoder", "project", "0", "1", "2", "embedding", "weight", "bias"),
]


def settings(stored: Any) -> Settings:
    """Format 1 kept every setting for every model; only those that had an effect remain."""
    try:
        return resolving.resolve({**stored, **_UNSTATED})
    except (TypeError, UserError) as error:
        raise ValueError("these are not the settings of a run") from error


def record(stored: dict[str, Any]) -> dict[str, Any]:
    if stored["format"] > 1:
        return stored
    converted = settings(stored.get("settings"))
    return stored | {"settings": converted, "reads_training_only": converted.model in _CLASSICAL}


def plan(stored: dict[str, Any]) -> dict[str, Any]:
    if stored["format"] > 1:
        return stored
    return stored | {"cells": [cell | {"settings": settings(cell.get("settings"))} for cell in stored.get("cells", [])]}


def tensors(stored: Tensors, wanted: Tensors) -> Tensors:
    """A model's weights or a checkpoint, under the names and in the shapes that are wanted."""
    renamed = {_renamed(name): tensor for name, tensor in stored.items()}
    renamed |= {name: tensor for name, tensor in wanted.items() if name.startswith("clipper.")}
    parameters = [name.removeprefix("network.") for name in stored if name.startswith("network.")]
    learned = sorted((name for name in parameters if f"optimiser.mean.{_renamed(name)}" in wanted), key=_place)
    embeddings = [name for name in learned if name.endswith("embedding")]
    layers = [name for name in learned if name not in embeddings]
    for group, names in enumerate([embeddings, layers]):
        for number, name in enumerate(names):
            for moment in ("mean", "square", "steps"):
                renamed[f"optimiser.{moment}.{_renamed(name)}"] = stored[f"optimiser.{moment}.{group}.{number}"]
    return {name: renamed[name].reshape(tensor.shape) for name, tensor in wanted.items()}


def _renamed(name: str) -> str:
    for pattern, replacement in _RENAMES:
        name = re.sub(pattern, replacement, name)
    return name


def _place(name: str) -> list[int]:
    """A channel's own parameters came before those of its layers."""
    _, channel, *parts = name.split(".")
    if len(parts) == 1:
        return [_CHANNEL_ORDER.index(channel), 0, _OWN_PARAMETER_ORDER.index(parts[0])]
    return [_CHANNEL_ORDER.index(channel), 1, *map(_PART_ORDER.index, parts)]
