"""Every unseen item is as likely as any other."""

from tcncf.core.registry import register
from tcncf.core.settings import Settings
from tcncf.data.training_data import TrainingData
from tcncf.training.sampling import OrderedSampler, Sampler


@register("sampler", "uniform", "Every unseen item alike, as in NCF.", label="Uniform sampler", place=1)
def uniform(data: TrainingData, settings: Settings) -> Sampler:
    return OrderedSampler(data.history)
