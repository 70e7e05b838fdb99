"""A network's shape, read off the network itself."""

from tcncf.core import registry
from tcncf.core.outline import Lane, Outline
from tcncf.core.settings import Settings
from tcncf.data.training_data import TrainingData
from tcncf.models.building import build_model, parameter_count
from tcncf.models.network import Network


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
