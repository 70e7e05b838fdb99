"""Roughly what a model costs on an ordinary core, from its own shape. It knows no model by name."""

from torch import nn

from tcncf.core.settings import Settings
from tcncf.data.split import Split
from tcncf.models import hardware
from tcncf.models.building import build_model
from tcncf.models.layers import Embedding
from tcncf.models.network import Network

# Seconds to train on one user-item pair: for any pair, for each number looked up, and for each dense weight.
PER_PAIR = 6e-8
PER_LOOKUP = 3e-9
PER_WEIGHT = 4e-11
# Seconds for each number in an embedding table, at every update.
PER_UPDATE = 3e-9
# Seconds for each interaction, where a model counts or solves in one step.
PER_COUNT = 2e-6
# Scoring a pair costs this share of training on it.
SCORING_SHARE = 1 / 3
TEST_SECONDS = 0.5
GPU_SPEED = 5


def of(split: Split, settings: Settings) -> tuple[float, float]:
    """Seconds for one epoch, and for the test."""
    data = split.data
    interactions = len(data.history)
    if "epochs" not in settings:
        return interactions * PER_COUNT, TEST_SECONDS
    model = build_model(data, settings)
    tables = [module.weight for module in model.modules() if isinstance(module, Embedding | nn.Embedding)]
    in_tables = sum(table.numel() for table in tables)
    dense = sum(weight.numel() for weight in model.parameters() if weight.requires_grad) - in_tables
    looked_up = sum(table.shape[1] for table in tables) or settings.get("factors", 1)
    pair = PER_PAIR + PER_LOOKUP * looked_up + PER_WEIGHT * max(dense, 0)
    pairs = interactions * (1 + settings.get("negatives", 0))
    updates = interactions / settings.batch if isinstance(model, Network) else 1
    epoch = pairs * pair + updates * in_tables * PER_UPDATE
    test = min(data.n_users * data.n_items, 5e7) * pair * SCORING_SHARE
    speed = GPU_SPEED if hardware.device(settings).type == "cuda" else 1
    return epoch / speed, TEST_SECONDS + test / speed
