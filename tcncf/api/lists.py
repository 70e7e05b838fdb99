"""What a trained run recommends."""

from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import pandas as pd

from tcncf.api.storage import RunLike, as_run
from tcncf.core.errors import UserError, option
from tcncf.core.progress import Progress
from tcncf.recommendation.offers import Options as ListOptions
from tcncf.recommendation.profiles import attribute_choices, history_table, taste_table
from tcncf.recommendation.search import Finder, Names
from tcncf.workspace.store import Run

if TYPE_CHECKING:
    # These import torch, so they are here for type checkers alone.
    from tcncf.recommendation.lists import Recommender as Recommender
    from tcncf.recommendation.ranking import Ranking as Ranking

__all__ = ["Finder", "ListOptions", "attribute_choices", "history_table", "recommend", "recommender", "taste_table"]


def recommend(
    run: RunLike,
    user: object = None,
    liked: Names | None = None,
    k: int = 10,
    attributes: Mapping[str, Any] | None = None,
    *,
    similar: object = None,
    everyone: bool = False,
    fresh: Names | None = None,
    because: bool = False,
    progress: Progress | None = None,
    **options: Unpack[ListOptions],
) -> pd.DataFrame:
    """A top k, with the columns rank, id, title and score. Titles will do wherever ids do.

    It is for a `user`, for a newcomer who `liked` some items, of items `similar` to one, or for `everyone`.
    `fresh` holds what the user has chosen since training, and `because` adds each item's reasons.
    The other keywords are `among`, `without`, `include_seen`, `include_new`, `mute` and `quiet`.
    """
    asked = [user is not None, liked is not None, similar is not None, everyone]
    if asked.count(True) != 1:
        all_users = option("everyone", True, flag="--all")
        raise UserError(f"Give one of {option('user')}, {option('liked')}, {option('similar')} and {all_users}.")
    if fresh is not None and user is None:
        raise UserError(f"{option('fresh')} goes with {option('user')}; for a new user, give {option('liked')}.")
    if attributes and liked is None:
        raise UserError(
            f"{option('attributes', flag='--attribute')} describes a new user, and goes with {option('liked')}."
        )
    if because and everyone:
        raise UserError(f"{option('because', True)} is for one list at a time.")

    chooser = recommender(run)
    if everyone:
        return chooser.for_everyone(k, progress, **options)
    if liked is not None:
        ranking = chooser.for_newcomer(liked, attributes, **options)
    elif similar is not None:
        ranking = chooser.similar_to(similar, **options)
    else:
        ranking = chooser.for_user(user, fresh=fresh, **options)
    table = ranking.top(k, because).reset_index(drop=True)
    table.attrs["notes"] = list(ranking.notes)
    return table


def recommender(run: RunLike) -> "Recommender":
    """The run's model, loaded and ready to be asked for lists."""
    run = as_run(run)
    run.check_exists()
    if not run.weights.exists():
        raise UserError(f"Run {run.id} has no trained model yet. {run.record.message}".strip())
    return _recommender(run.folder, run.weights.stat().st_mtime_ns, run.record.name)


@lru_cache(maxsize=4)
def _recommender(folder: Path, modified: int, name: str) -> "Recommender":
    from tcncf.recommendation.lists import Recommender
    from tcncf.workspace import runner

    run = Run(folder)
    model, split = runner.load_model(run)
    return Recommender(model, split, name, run.id, run.record.reads_training_only)
