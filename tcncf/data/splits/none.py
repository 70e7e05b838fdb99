"""No question: the model learns from everything, for use."""

import numpy as np

from tcncf.core.registry import register
from tcncf.core.settings import Settings
from tcncf.data.dataset import Dataset
from tcncf.data.split import SPLIT_SEED, Role, Split, chronological, history_of
from tcncf.data.training_data import TrainingData


@register(
    "split",
    "none",
    "None: the model trains on everything, for use, and is not tested.",
    [SPLIT_SEED],
    label="No test",
    place=5,
)
def none(source: Dataset, settings: Settings) -> Split:
    everything = history_of(source, chronological(source, settings.split_seed)).at_its_end()
    data = TrainingData(source.users, source.items, source.new_items, everything)
    return Split(source, data, everything, roles=np.full(len(source), Role.TRAIN, np.int8))
