"""The named networks. Each is the one network with some of its settings chosen."""

import inspect
from typing import Any

from tcncf.core import registry
from tcncf.core.registry import Component
from tcncf.core.settings import Setting
from tcncf.models import recipe
from tcncf.models.network import build_network

CHANNELS = Setting("channels", (), "The channels that are on.", group="", picks="channel")
_FUSION = (recipe.TRADE_OFF, recipe.CHANNEL_LOSS, recipe.PRETRAIN_EPOCHS, recipe.FUSED_RATE)


def preset(name: str, summary: str, like: str = "ncf", colour: str = "", **values: Any) -> None:
    """Registers the model `like` under a new name, with these values of its settings."""
    base = registry.get("model", like)
    caller = inspect.stack(0)[1].frame.f_globals.get("__name__", "__main__")
    details: dict[str, Any] = {"values": {**base.values, **values}, "like": base.like or like, "colour": colour}
    registry.add(Component("model", name, summary, base.build, caller, settings=base.settings, **details))


def _network(place: int, name: str, summary: str, colour: str, marker: str, like: str = "", **values: Any) -> None:
    settings = (CHANNELS, *recipe.OF_GRADIENT_TRAINING, *_FUSION)
    details: dict[str, Any] = {"colour": colour, "marker": marker, "place": place, "like": like}
    registry.add(
        Component("model", name, summary, build_network, __name__, settings=settings, values=values, **details)
    )


# The arms of the paper's ablation are like="ncf": they take its defaults, and so differ from it in one thing.
_network(
    1,
    "tcncf",
    "The paper's model: three channels and the rank sampler.",
    "#D55E00",
    "circle",
    channels="gmf+mlp+aip",
    gmf_output="sigmoid",
    sampler="rank",
)
_network(
    2,
    "tcncf-time",
    "Ours: adds a channel that reads what the user did last.",
    "#9467D6",
    "star",
    channels="gmf+mlp+aip+time",
)
_network(
    3,
    "tcncf-trend",
    "Ours: adds a channel that reads what is popular at the moment.",
    "#E07B39",
    "star-triangle-down",
    channels="gmf+mlp+aip+trend",
)
_network(
    4,
    "tcncf-content",
    "Ours: adds a channel that reads an item's words and attributes.",
    "#B5489A",
    "hexagram",
    channels="gmf+mlp+aip+content",
)
_network(5, "ncf", "He et al.'s NeuMF: GMF and MLP with uniform negatives.", "#2B7FC4", "square", channels="gmf+mlp")
_network(
    6,
    "ncf-ns",
    "NCF with the paper's rank sampler.",
    "#56B4E9",
    "diamond",
    like="ncf",
    channels="gmf+mlp",
    sampler="rank",
)
_network(
    7, "ncf-aip", "NCF with the paper's AIP channel.", "#E69F00", "triangle-up", like="ncf", channels="gmf+mlp+aip"
)
_network(8, "gmf", "The GMF channel alone.", "#6F8FE8", "x", channels="gmf")
_network(9, "mlp", "The MLP channel alone.", "#44AA99", "cross", channels="mlp")
_network(10, "aip", "The AIP channel alone.", "#C9A227", "hexagon", channels="aip")
_network(
    11,
    "mf",
    "Matrix factorisation: a plain dot product with biases.",
    "#7A9CB8",
    "pentagon",
    channels="gmf",
    gmf_output="dot",
)
_network(
    12,
    "bpr",
    "Matrix factorisation under the pairwise loss (Rendle et al. 2009).",
    "#5FA8A0",
    "triangle-left",
    channels="gmf",
    gmf_output="dot",
    loss="bpr",
)
