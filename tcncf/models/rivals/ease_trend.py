"""EASE's scores, times (decayed count / all-time count) to a power."""

from dataclasses import replace

from torch import Tensor

from tcncf.core.registry import register
from tcncf.core.settings import Between, Setting, Settings
from tcncf.data.training_data import TrainingData
from tcncf.data.trends import NEVER, span_of
from tcncf.models.batch import Items, Users
from tcncf.models.rivals import trending
from tcncf.models.rivals.ease import EASE, L2

HALF_LIFE = replace(trending.HALF_LIFE, default=0.02)
POWER = Setting(
    "power",
    1.0,
    "How strongly ease-trend favours items whose interactions are recent.",
    at_least=0,
    at_most=4,
    search=Between(0.2, 1.5, log=False),
)


@register(
    "model",
    "ease-trend",
    "EASE, tilted towards what is trending.",
    [L2, HALF_LIFE, POWER],
    colour="#4F6D8F",
    marker="star-diamond",
    place=37,
)
class EaseTrend(EASE):
    def __init__(self, data: TrainingData, settings: Settings) -> None:
        super().__init__(data, settings)
        self.half_life = settings.half_life * span_of(data.history, settings.model)

    def score(self, users: Users, items: Items) -> Tensor:
        decayed, all_time = trending.decayed_counts(users, items, (self.half_life, NEVER)).unbind(-1)
        freshness = decayed / all_time.clamp(min=1)
        return super().score(users, items) * freshness**self.settings.power
