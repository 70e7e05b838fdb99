"""The small computations behind the Learn page, made with the same models as everything else."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tcncf.core import registry, resolving
from tcncf.core.progress import Progress
from tcncf.data.dataset import Dataset, Side
from tcncf.data.history import History
from tcncf.data.split import Split
from tcncf.data.splits import split_of
from tcncf.data.training_data import TrainingData
from tcncf.evaluation.measuring import Ranks, measure
from tcncf.models import hardware
from tcncf.models.batch import Items, Users
from tcncf.models.layers import Concatenation, Tower
from tcncf.models.network import Network
from tcncf.models.rivals.knn import Similarity
from tcncf.models.scoring import Scorer
from tcncf.training import defaults
from tcncf.training.fitting import Fit
from tcncf.training.samplers.popularity import ALPHA
from tcncf.training.samplers.rank import RankSampler
from tcncf.training.sampling import Sampler

EPOCHS = 8
DRAWS = 20_000


def neighbours(chosen: np.ndarray, model: str) -> tuple[np.ndarray, np.ndarray]:
    """For a 0/1 users-by-items matrix: the similarities among its users or items, and every score."""
    user, item = np.nonzero(chosen)
    history = History(user, item, *chosen.shape)
    settings = resolving.resolve({"model": model, "shrink": 0})
    users, items = (
        Side(kind, pd.DataFrame(index=range(count))) for kind, count in zip(("user", "item"), chosen.shape, strict=True)
    )
    knn = registry.get("model", model).build(
        TrainingData(users, items, Side("item", pd.DataFrame()), history), settings
    )
    knn.fit(1, lambda done: None)
    matrix = history.matrix if model == "user-knn" else history.by_item
    values, others = Similarity(matrix, settings).nearest(np.arange(matrix.shape[0]))
    similarity = np.zeros(others.shape)
    np.put_along_axis(similarity, others.numpy(), values.numpy(), axis=1)
    return similarity, Scorer(knn, history)(np.arange(len(chosen))).numpy()


@dataclass(frozen=True)
class Trained:
    """A `tcncf` network, and its GMF item embeddings before training and after every epoch."""

    network: Network
    split: Split
    snapshots: list[np.ndarray]


def train_watched(data: Dataset, progress: Progress) -> Trained:
    # Judged only by the fused loss, GMF learns what AIP leaves over, which is nothing to look at.
    fit = Fit(defaults.settings_for(data, epochs=EPOCHS, patience=0, channel_loss=1), split_of(data))
    network = fit.trainer.model
    assert isinstance(network, Network)

    def snapshot() -> np.ndarray:
        return network.get_parameter("channels.gmf.item_embedding.weight").detach().cpu().numpy().copy()

    with hardware.training_mode(fit.settings.threads):
        fit.prepare(progress)
        snapshots = [snapshot(), *(snapshot() for _ in fit.epochs(progress))]
    return Trained(network.cpu().eval().requires_grad_(False), fit.split, snapshots)


def trace(trained: Trained, user: int, item: int) -> dict[str, tuple[dict[str, np.ndarray], float]]:
    """For each channel: every layer's values for this pair, and the channel's term of the logit."""
    network, history = trained.network, trained.split.train
    users, items = Users(np.array([user]), history, network.device), Items(np.array([[item]]), network.device)
    terms = network.terms(network(users, items))
    traced = {}
    for name, channel in network.channels.items():
        parts = dict(channel.named_children())
        kind = "side" if name == "aip" else "embedding"
        p, q = parts[f"user_{kind}"](users), parts[f"item_{kind}"](items)
        layers = {"user": p.values.flatten(), "item": q.values.flatten()}
        if isinstance(tower := parts.get("tower"), Tower):
            hidden = tower.activations(Concatenation(p, q))
            layers |= {f"ReLU {number}": values.flatten() for number, values in enumerate(hidden, 1)}
        else:
            layers["product"] = layers["user"] * layers["item"]
            layers["sigmoid"] = layers["product"].sigmoid()
        traced[name] = ({label: values.numpy() for label, values in layers.items()}, terms[name].item())
    return traced


def draws(trained: Trained, user: int, tilt: float) -> pd.DataFrame:
    """How often each sampler draws each of a user's unseen items, from the lowest-scored to the highest."""
    train = trained.split.train
    own = History(np.zeros_like(train.of(user)), train.of(user), 1, train.n_items)
    scores = Scorer(trained.network, train).terms(np.array([user]))["gmf"]
    samplers: dict[str, Sampler] = {
        "uniform": Sampler(own),
        "popularity": Sampler(own, train.item_counts**ALPHA.default),
        "rank": RankSampler(own, tilt, lambda users, items: scores),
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
    base = defaults.settings_for(data, "tcncf-time" if channel == "time" else "ncf", patience=0, seed=seed)
    split, found = split_of(data), dict[str, tuple[list[float], np.ndarray]]()
    for label, channels in (("without", ("gmf", "mlp")), ("with", ("gmf", "mlp", channel))):
        fit = Fit(resolving.changed(base, channels=channels, epochs=min(base.epochs, 10), pretrain_epochs=0), split)
        with hardware.training_mode(1):
            fit.prepare()
            curve = [
                epoch.hr or 0 for epoch in fit.epochs(lambda _, done: progress("Training", (len(found) + done) / 2))
            ]
            found[label] = curve, measure("hr", Ranks.one_each(fit.test()[0]["sampled"].to_numpy()))
    return found
