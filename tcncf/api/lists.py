"""What a trained run recommends."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from tcncf.api.training import as_run
from tcncf.core.errors import UserError
from tcncf.workspace.store import Run

if TYPE_CHECKING:
    from tcncf.recommendation.lists import Recommender


__all__ = ["recommend", "recommender"]


def recommend(
    run: Run | str,
    user: object = None,
    liked: Iterable[object] | None = None,
    k: int = 10,
    attributes: Mapping[str, Any] | None = None,
) -> pd.DataFrame:
    """The top k for a known user, or for a new one who likes these items: rank, id, title and score."""
    if (user is None) == (liked is None):
        raise UserError("Give either a user or some liked items.")
    chooser = recommender(run)
    ranking = chooser.for_user(user) if liked is None else chooser.for_newcomer(liked, attributes)
    return ranking.top(k).reset_index(drop=True)


def recommender(run: Run | str) -> "Recommender":
    run = as_run(run)
    if not run.weights.exists():
        raise UserError(f"Run {run.id} has no trained model yet.")
    return _recommender(run.folder, run.weights.stat().st_mtime_ns)


@lru_cache(maxsize=4)
def _recommender(folder: Path, modified: int) -> "Recommender":
    from tcncf.recommendation.lists import Recommender
    from tcncf.workspace import runner

    record = Run(folder).record
    return Recommender(*runner.load_model(Run(folder)), record.settings, record.reads_training_only)
