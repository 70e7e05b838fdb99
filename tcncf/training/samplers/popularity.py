"""An unseen item is drawn in proportion to count ^ alpha."""

from tcncf.core.registry import register
from tcncf.core.settings import Setting, Settings
from tcncf.data.training_data import TrainingData
from tcncf.training.sampling import Sampler

ALPHA = Setting(
    "alpha",
    0.75,
    "The popularity sampler draws by count to this power.",
    group="Negatives and loss",
    at_least=0,
    at_most=2,
)


@register("sampler", "popularity", "Popular items more often.", [ALPHA], label="Popularity sampler", place=2)
def popularity(data: TrainingData, settings: Settings) -> Sampler:
    return Sampler(data.history, weights=data.history.item_counts.astype(float) ** settings.alpha)
