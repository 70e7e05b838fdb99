"""All that a plug-in needs, in one import. See docs/plugins.md."""

from collections.abc import Callable, Iterable
from typing import Any

from tcncf.core.registry import Builder, register
from tcncf.core.settings import Between, Setting, Settings, When
from tcncf.data.split import Split, chronological, divide
from tcncf.data.training_data import TrainingData
from tcncf.evaluation.measuring import Ranks
from tcncf.models import recipe
from tcncf.models.batch import Items, Users
from tcncf.models.channel import Channel, channel
from tcncf.models.memory import remembered
from tcncf.models.model import SelfTrained, is_self_trained
from tcncf.models.presets import preset
from tcncf.training.contract import check_model
from tcncf.training.sampling import Sampler

__all__ = [
    "Between",
    "Channel",
    "Items",
    "Ranks",
    "Sampler",
    "SelfTrained",
    "Setting",
    "Settings",
    "Split",
    "TrainingData",
    "Users",
    "When",
    "channel",
    "check_model",
    "chronological",
    "divide",
    "loss",
    "model",
    "preset",
    "register",
    "remembered",
    "sampler",
]


def loss(name: str, summary: str, settings: Iterable[Setting] = (), **details: Any) -> Callable[[Builder], Builder]:
    """Registers a function of (1 + negatives, B) logits and the settings, which gives a loss for each positive."""
    return register("loss", name, summary, settings, **details)


def sampler(name: str, summary: str, settings: Iterable[Setting] = (), **details: Any) -> Callable[[Builder], Builder]:
    """Registers a function of the training data and the settings, which gives a `Sampler`."""
    return register("sampler", name, summary, settings, **details)


def model(name: str, summary: str, settings: Iterable[Setting] = (), **details: Any) -> Callable[[Builder], Builder]:
    """Registers a `Channel`, to be trained alone as our networks are, or a `SelfTrained` model."""

    def decorate(build: Builder) -> Builder:
        declared = list(settings)
        usual_details: dict[str, Any] = {}
        if not is_self_trained(build):
            declared += [recipe.DECAY, *recipe.OF_GRADIENT_TRAINING]
            usual_details["like"] = "gmf"
        return register("model", name, summary, declared, **(usual_details | details))(build)

    return decorate
