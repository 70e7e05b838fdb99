"""Roughly what a model costs on an ordinary core, from its own shape. It knows no model by name.

The estimate needs this only until some of an arm's work is done; after that it follows the arm's own pace.
"""

from typing import NamedTuple

from torch import nn

from tcncf.core.settings import Settings
from tcncf.data.split import HeldOut, Split
from tcncf.evaluation.ranks import MAX_FULL_PAIRS
from tcncf.models import hardware
from tcncf.models.building import build_model, parameter_count
from tcncf.models.layers import Embedding
from tcncf.models.network import Network
from tcncf.training import validation

# Seconds to train on one user-item pair: for each channel, each number looked up, and each dense weight.
PER_CHANNEL = 1.5e-7
PER_LOOKUP = 7e-10
PER_WEIGHT = 1.5e-11
# Seconds for each number in an embedding table, at every update.
PER_UPDATE = 1e-9
# Seconds for each interaction, where a model counts or solves and has no weights to learn.
PER_COUNT = 1e-6
# A model with a training loop of its own is taken to score this many pairs for each interaction.
PAIRS_IN_OWN_LOOP = 15
# Scoring a pair costs this share of training on it.
SCORING_SHARE = 0.15
# Besides scoring: building the model, and saving it and its ranks.
SAVING_SECONDS = 0.5
# Against one core, on the sample data.
GPU_SPEED = 2


class Effort(NamedTuple):
    """In seconds."""

    epoch: float
    validation: float
    test: float


def of(split: Split, settings: Settings) -> Effort:
    data = split.final.data
    interactions = len(data.history)
    model = build_model(data, settings) if "epochs" in settings else None
    if model is None or parameter_count(model) == 0:
        return Effort(interactions * PER_COUNT, 0, SAVING_SECONDS)

    tables = [module.weight for module in model.modules() if isinstance(module, Embedding | nn.Embedding)]
    in_tables = sum(table.numel() for table in tables if table.requires_grad)
    pair = PER_LOOKUP * sum(table.shape[1] for table in tables) + PER_WEIGHT * (parameter_count(model) - in_tables)
    if isinstance(model, Network):
        pair += PER_CHANNEL * len(model.channels)
        updating = PER_UPDATE * in_tables * interactions / settings.batch
        epoch = pair * interactions * (1 + settings.negatives) + updating
    else:
        pair += PER_CHANNEL
        epoch = pair * interactions * PAIRS_IN_OWN_LOOP

    speed = GPU_SPEED if hardware.device(settings).type == "cuda" else 1
    scoring = SCORING_SHARE * pair / speed
    validating = 0.0
    if split.validation is not None and not split.validation.is_sampled:
        validating = scoring * _pairs_ranked(split.validation, validation.MAX_PAIRS)
    assert split.final.test is not None
    return Effort(epoch / speed, validating, SAVING_SECONDS + scoring * _pairs_ranked(split.final.test, MAX_FULL_PAIRS))


def _pairs_ranked(held_out: HeldOut, limit: int) -> int:
    items = held_out.history.n_items if held_out.among is None else len(held_out.among)
    return min(len(held_out.users) * items, limit)
