"""What is registered, and the settings and shape of a run that has not started."""

from typing import Any

from tcncf.core.outline import Outline
from tcncf.core.plugins import load_plugin
from tcncf.core.settings import Settings
from tcncf.data.dataset import Dataset
from tcncf.data.split import HeldOut, Role, Split
from tcncf.data.splits import question_of, split_of

__all__ = [
    "HeldOut",
    "Role",
    "Split",
    "check_model",
    "load_plugin",
    "outline",
    "question_of",
    "settings_for",
    "split_of",
]


def settings_for(data: Dataset, model: str = "tcncf", **chosen: Any) -> Settings:
    """The settings that `train` would use."""
    from tcncf.training import defaults

    return defaults.settings_for(data, model, **chosen)


def outline(data: Dataset, settings: Settings) -> Outline | None:
    """The channels' layers and parameter counts; None for a model without channels."""
    from tcncf.models.outline import outline_of

    return outline_of(split_of(data, settings).final.data, settings)


def check_model(model: str, personal: bool = True, **settings: Any) -> list[str]:
    """Hold a model to the promises that all of ours keep. Returns them, or raises with the first that is broken."""
    from tcncf.training import contract

    return contract.check_model(model, personal, **settings)
