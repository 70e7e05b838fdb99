"""The one network that several lessons look inside."""

from dataclasses import dataclass

import numpy as np

from tcncf.core import resolving
from tcncf.core.progress import Progress
from tcncf.data.dataset import Dataset
from tcncf.data.split import Split
from tcncf.data.splits import split_of
from tcncf.models import hardware
from tcncf.models.network import Network
from tcncf.training.fitting import Fit

# The lessons' answers rest on these, so they do not follow the tuned defaults.
SETTINGS = {
    "model": "tcncf",
    "factors": 16,
    "epochs": 8,
    "patience": 0,
    "rate": 0.02,
    "decay": 0.4,
    "batch": 1024,
    # Judged only by the fused loss, GMF learns what AIP leaves over, which is nothing to look at.
    "channel_loss": 1,
    "device": "cpu",
}


@dataclass(frozen=True)
class Watched:
    """A `tcncf` network, and its GMF item embeddings before training and after every epoch."""

    network: Network
    split: Split
    snapshots: list[np.ndarray]


def train(data: Dataset, progress: Progress) -> Watched:
    fit = Fit(resolving.resolve(SETTINGS), split_of(data))
    network = fit.model
    assert isinstance(network, Network)

    def snapshot() -> np.ndarray:
        return network.get_parameter("channels.gmf.item_embedding.weight").detach().numpy().copy()

    with hardware.training_mode(fit.settings.threads):
        fit.prepare(progress)
        snapshots = [snapshot()]
        for _ in fit.epochs(progress):
            snapshots.append(snapshot())
    network.eval()
    network.requires_grad_(False)
    return Watched(network, fit.split, snapshots)
