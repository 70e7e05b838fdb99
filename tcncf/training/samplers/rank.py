"""The paper's sampler: of n unseen items sorted by a GMF's rising score, the r-th has weight exp(-tilt * r / n)."""

import numpy as np

from tcncf.core import resolving
from tcncf.core.progress import Report, part_of
from tcncf.core.registry import register
from tcncf.core.settings import Setting, Settings
from tcncf.data.history import History
from tcncf.data.training_data import TrainingData
from tcncf.evaluation.ranks import Score
from tcncf.models.model import Once, Tensors
from tcncf.models.scoring import Scorer
from tcncf.training.loop import GradientTrainer
from tcncf.training.sampling import OrderedSampler

TILT = Setting(
    "tilt",
    1.0,
    "Above 0 the rank sampler prefers easy negatives, below 0 hard ones.",
    group="Negatives and loss",
    at_least=-20,
    at_most=20,
)
MIN_POOL = 64
# One small GMF serves every run with the same seed.
GUIDE = {"model": "gmf", "factors": 16, "rate": 0.03, "decay": 0.05, "epochs": 3, "device": "cpu"}
GUIDE_STEPS_PER_EPOCH = 100
GUIDE_MIN_BATCH = 512


class RankSampler(OrderedSampler):
    def __init__(self, train: History, tilt: float, score: Score) -> None:
        super().__init__(train)
        self.tilt = tilt
        self.score = score

    def order(self, users: np.ndarray, is_seen: np.ndarray) -> np.ndarray:
        return np.where(is_seen, np.inf, self.score(users, None).numpy()).argsort(1)

    def position(self, quantiles: np.ndarray) -> np.ndarray:
        """The inverse CDF of exp(-tilt * x) on [0, 1]."""
        if self.tilt == 0:
            return quantiles
        return np.log1p(quantiles * np.expm1(-self.tilt)) / -self.tilt

    def draw_from_many(
        self, users: slice, rows: slice, quantiles: np.ndarray, random: np.random.Generator
    ) -> np.ndarray:
        """Ranks within a random pool, new for every user and epoch: a shared pool leaves most items never drawn."""
        everyone = np.arange(users.start, users.stop)
        size = max(MIN_POOL, quantiles.size // len(everyone))
        pools = self.unseen_at(random.random((len(everyone), size)), everyone[:, None], rows)
        rising = self.score(everyone, np.maximum(pools, 0)).numpy().argsort(1)
        orders = np.take_along_axis(pools, rising, axis=1)
        return self.pick(orders, np.full(len(everyone), size), self.train.user[rows] - users.start, quantiles)


@register("sampler", "rank", "By a trained GMF's ranking, the paper's.", [TILT], label="Rank sampler", place=3)
class GuidedSampler(RankSampler):
    """The rank sampler, with the GMF whose ranking it follows."""

    def __init__(self, data: TrainingData, settings: Settings) -> None:
        batch = max(GUIDE_MIN_BATCH, len(data.history) // GUIDE_STEPS_PER_EPOCH)
        self.guide = GradientTrainer(data, resolving.resolve(GUIDE | {"seed": settings.seed, "batch": batch}))
        super().__init__(data.history, settings.tilt, Scorer(self.guide.model, data.history))

    def prepare(self, once: Once) -> None:
        weights = once(f"guide-{self.guide.settings.seed}", "Sampler's GMF", self._train_guide)
        self.guide.model.load_state_dict(weights)

    def _train_guide(self, report: Report) -> Tensors:
        epochs = self.guide.settings.epochs
        for epoch in range(epochs):
            self.guide.epoch(epoch + 1, part_of(report, epoch, epochs))
        return self.guide.model.state_dict()
