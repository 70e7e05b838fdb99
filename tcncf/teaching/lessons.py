"""The small computations behind the Learn page, made with the same models as everything else."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tcncf.core.config import Settings
from tcncf.core.progress import Progress
from tcncf.data.dataset import Dataset
from tcncf.data.history import History
from tcncf.data.splits.split import Split
from tcncf.evaluation import metrics
from tcncf.models.channels import Tower, Users
from tcncf.models.lookup import Rows
from tcncf.models.network import Network
from tcncf.models.rivals.knn import Neighbours
from tcncf.training import defaults, hardware
from tcncf.training.fitting import Fit
from tcncf.training.samplers import RankSampler, Sampler, popularity_sampler

EPOCHS = 8
DRAWS = 20_000


def neighbours(chosen: np.ndarray, model: str) -> tuple[np.ndarray, np.ndarray]:
    """For a 0/1 users-by-items matrix: the similarities among its users or items, and every score."""
    user, item = np.nonzero(chosen)
    history = History(user, item, *chosen.shape)
    knn = Neighbours(Settings(model=model, shrink=0), history)
    knn.fit(lambda done: None)
    similarity = np.zeros(knn.nearest.shape)
    np.put_along_axis(similarity, knn.nearest.numpy(), knn.similarity.numpy(), axis=1)
    return similarity, knn.score_all(np.arange(len(chosen))).numpy()


@dataclass(frozen=True)
class Trained:
    """A `tcncf` network, and its GMF item embeddings before training and after every epoch."""

    network: Network
    split: Split
    snapshots: list[np.ndarray]


def train_watched(data: Dataset, progress: Progress) -> Trained:
    # Judged only by the fused loss, GMF learns what AIP leaves over, which is nothing to look at.
    fit = Fit(defaults.settings_for(data.size, epochs=EPOCHS, patience=0, channel_loss=1), Split(data))
    network = fit.trainer.model
    assert isinstance(network, Network)

    def snapshot() -> np.ndarray:
        return network.each_channel()[0].items().detach().cpu().numpy().copy()

    with hardware.training_mode(fit.settings.threads):
        fit.prepare(progress)
        snapshots = [snapshot(), *(snapshot() for _ in fit.epochs(progress))]
    return Trained(network.cpu().requires_grad_(False), fit.split, snapshots)


def trace(trained: Trained, user: int, item: int) -> dict[str, tuple[dict[str, np.ndarray], float]]:
    """For each channel: every layer's values for this pair, and the channel's term of the logit."""
    network, history, device = trained.network, trained.split.train, trained.network.shares.device
    users = Users(Rows(np.array([user]), device), history, history.starts[[user + 1]])
    terms = network.term_scorer(history)(np.array([user]), np.array([[item]])).flatten().tolist()
    traced = {}
    for name, channel, term in zip(network.channels, network.each_channel(), terms, strict=True):
        layers = {"user": channel.user_table()[user], "item": channel.item_table()[item]}
        if isinstance(channel, Tower):
            hidden = channel.activations(channel.users(users), channel.items(), Rows(np.array([[item]]), device))
            layers |= {f"ReLU {number}": values[0] for number, values in enumerate(hidden, 1)}
        else:
            layers["product"] = layers["user"] * layers["item"]
            layers["sigmoid"] = layers["product"].sigmoid()
        traced[name] = ({label: values.numpy() for label, values in layers.items()}, term)
    return traced


def draws(trained: Trained, user: int, tilt: float) -> pd.DataFrame:
    """How often each sampler draws each of a user's unseen items, from the lowest-scored to the highest."""
    train = trained.split.train
    own = History(np.zeros_like(train.of(user)), train.of(user), 1, train.n_items)
    scores = trained.network.term_scorer(train)(np.array([user]), None)[0]
    samplers: dict[str, Sampler] = {
        "uniform": RankSampler(own),
        "popularity": popularity_sampler(own, Settings.model_fields["alpha"].default, train.item_counts),
        "rank": RankSampler(own, lambda users, items: scores.clone(), tilt),
    }
    random = np.random.default_rng(0)
    counts = {
        name: np.bincount(sampler.draw(DRAWS // len(own) + 1, random).ravel(), minlength=train.n_items)
        for name, sampler in samplers.items()
    }
    return pd.DataFrame(counts).iloc[scores[0].argsort().numpy()].drop(own.item)


def item_map(trained: Trained, items: np.ndarray, groups: np.ndarray | None = None) -> np.ndarray:
    """(epochs + 1, items, 2), on axes of the last epoch: its principal ones, or those that best part the groups."""
    from sklearn.decomposition import PCA
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

    last = trained.snapshots[-1][items]
    axes = PCA(2).fit(last).components_
    if groups is not None and (count := min(2, len(set(groups)) - 1)):
        axes[:count] = LinearDiscriminantAnalysis(solver="eigen", shrinkage=0.05).fit(last, groups).scalings_.T[:count]
    return np.array([(snapshot[items] - snapshot[items].mean(0)) @ axes.T for snapshot in trained.snapshots])


def with_and_without(
    data: Dataset, channel: str, progress: Progress, seed: int = 0
) -> dict[str, tuple[list[float], np.ndarray]]:
    """Two runs that differ only in that channel: each one's validation HR@10 by epoch, and its test hits."""
    base = defaults.settings_for(data.size, "tcncf-time" if channel == "time" else "ncf", patience=0, seed=seed)
    split, found = Split(data), dict[str, tuple[list[float], np.ndarray]]()
    for label, channels in (("without", ("gmf", "mlp")), ("with", ("gmf", "mlp", channel))):
        fit = Fit(base.changed(channels=channels, epochs=min(base.epochs, 10), pretrain_epochs=0), split)
        with hardware.training_mode(1):
            fit.prepare()
            curve = [
                epoch.hr or 0 for epoch in fit.epochs(lambda _, done: progress("Training", (len(found) + done) / 2))
            ]
            found[label] = curve, metrics.hit_rate(fit.test()[0]["sampled"].to_numpy(), 10)
    return found
