"""How a model does on validation after an epoch: sampled ranking where the question has it, and otherwise full."""

from tcncf.core.progress import Epoch
from tcncf.core.settings import Settings
from tcncf.data.split import HeldOut
from tcncf.evaluation import ranks
from tcncf.evaluation.measuring import measure
from tcncf.models.model import Model
from tcncf.models.scoring import Scorer
from tcncf.training.objective import ranking_loss

# Full ranking after every epoch takes a fixed sample of users past this many pairs.
MAX_PAIRS = 4_000_000


def validate(epoch: Epoch, model: Model, held_out: HeldOut, settings: Settings) -> Epoch:
    scorer = Scorer(model, held_out.history)
    loss = None
    if held_out.is_sampled:
        scores = ranks.sampled_scores(scorer, held_out)
        found = ranks.sampled_ranks(scores)
        if "loss" in settings:
            loss = ranking_loss(scores.T[: 1 + settings.negatives].double(), settings).item()
    else:
        full, _ = ranks.full_ranks(scorer, held_out, lambda done: None, MAX_PAIRS)
        found = ranks.ranked(held_out, full)
    hr, ndcg = (float(measure(metric, found).mean()) for metric in ("hr", "ndcg"))
    return epoch._replace(validation_loss=loss, hr=hr, ndcg=ndcg)
