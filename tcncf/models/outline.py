"""A network's shape in plain numbers, read off the network itself."""

from typing import NamedTuple

from tcncf.core import registry
from tcncf.core.settings import Settings
from tcncf.data.training_data import TrainingData
from tcncf.models.building import build_model, parameter_count
from tcncf.models.network import Network


class Lane(NamedTuple):
    """One channel."""

    name: str
    title: str
    summary: str
    inputs: list[tuple[str, int]]
    layers: list[tuple[str, int]]
    # Trainable ones only. Those that two channels share count for both.
    parameters: int


class Outline(NamedTuple):
    users: int
    items: int
    lanes: list[Lane]
    parameters: int


def outline_of(data: TrainingData, settings: Settings) -> Outline | None:
    """None for a model that has no channels."""
    network = build_model(data, settings)
    if not isinstance(network, Network):
        return None
    lanes = []
    for name, channel in network.channels.items():
        component = registry.find("channel", name)
        summary = "" if component is None else component.summary
        title = registry.title_of("channel", name)
        lanes.append(Lane(name, title, summary, *channel.drawing(), parameter_count(channel)))
    return Outline(data.n_users, data.n_items, lanes, parameter_count(network))
