"""The Learn page's door: `teaching.neighbours` is tcncf/teaching/neighbours.py, and so on.

Those files are imported when first asked for, since most need torch and the first lessons do not.
"""

from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import TYPE_CHECKING, NamedTuple

import pandas as pd

from tcncf.studies import results

if TYPE_CHECKING:
    from tcncf.teaching import (
        autoencoder,
        dot_product,
        embeddings,
        experiment,
        forward_pass,
        leaderboard,
        neighbours,
        ranking_metrics,
        sampling,
        timeline,
        watched,
    )
    from tcncf.teaching.watched import Watched

__all__ = [
    "Watched",
    "autoencoder",
    "dot_product",
    "embeddings",
    "experiment",
    "forward_pass",
    "leaderboard",
    "neighbours",
    "ranking_metrics",
    "recorded_protocols",
    "recorded_tilts",
    "sampling",
    "timeline",
    "watched",
]

MIN_TILTS = 3


class Recorded(NamedTuple):
    source: str  # in words
    table: pd.DataFrame


def __getattr__(name: str) -> ModuleType:
    if not find_spec(f"tcncf.teaching.{name}"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return import_module(f"tcncf.teaching.{name}")


def recorded_tilts() -> Recorded | None:
    """The tilt and sampled NDCG@10 of each run in a recorded study that varies the tilt. Uniform is tilt 0."""
    for study, plan in results.recorded_studies():
        tilts = {
            cell.run: cell.settings.get("tilt", 0)
            for cell in plan.cells
            if cell.settings.get("sampler") in ("rank", "uniform")
        }
        if len(set(tilts.values())) >= MIN_TILTS and not plan.trials:
            runs = results.load(study).table((10,), "sampled")
            return Recorded(plan.data_name, runs.assign(tilt=runs["run"].map(tilts)).dropna(subset="tilt"))
    return None


def recorded_protocols(k: int) -> Recorded | None:
    """Each model's HR@k, sampled and full, in the recorded study with the most models that has both."""
    with_both = [(study, plan) for study, plan in results.recorded_studies() if plan.question["split"] == "last"]
    if not with_both:
        return None
    study, plan = max(with_both, key=lambda pair: len({cell.settings.model for cell in pair[1].cells}))
    found = results.load(study)
    largest = found.factor_sizes[-1]
    means = {}
    for protocol in found.protocols:
        runs = found.table((k,), protocol)
        at_largest = runs[runs["factors"].fillna(largest) == largest]
        means[protocol] = at_largest.groupby("arm")["hr"].mean()
    return Recorded(f"{plan.data_name}, {largest} factors", pd.DataFrame(means))
