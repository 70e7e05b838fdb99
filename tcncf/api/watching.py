"""Looking at runs: their curves, their labels, and what would have happened with one thing changed."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, get_args

import numpy as np
import pandas as pd

from tcncf.api.storage import RunLike, as_run
from tcncf.core import registry, resolving
from tcncf.core.errors import UserError
from tcncf.evaluation.measuring import K, Ranks, measure
from tcncf.evaluation.statistics import Difference, Sample, difference
from tcncf.workspace import datasets, queue, store
from tcncf.workspace.labels import labels_of
from tcncf.workspace.store import Record, Run

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

    from tcncf.charts.curves import ChannelView

__all__ = ["labels_of", "metrics_of", "paired_difference", "plot", "submit_what_if", "what_ifs"]

# With one held-out item for each user, these say nothing that HR and MRR do not.
_OF_SEVERAL_ITEMS = ("recall", "precision", "map")


def plot(run: RunLike, overlay: Iterable[RunLike] = (), channels: "ChannelView" = "alone") -> "Figure":
    """The Train page's curves. `channels` is "alone", "muted" (the score without each) or "off"."""
    from tcncf.charts import curves

    if channels not in get_args(curves.ChannelView):
        raise UserError(f"channels= should be 'alone', 'muted' or 'off', not {channels!r}.")
    run, others = as_run(run), [as_run(other) for other in overlay]
    if not curves.kinds_of(run.record):
        raise UserError(f"Run {run.id} has no curves: it has no epochs, or neither validation nor a loss.")
    if len(others) > len(curves.OVERLAY_COLOURS):
        raise UserError(f"At most {len(curves.OVERLAY_COLOURS)} runs can be overlaid.")
    for other in others:
        _check_alike(run, other)
    labels = labels_of({its.id: its.record for its in [run, *others]})
    return curves.figure(run.record, labels[run.id], {labels[other.id]: other.record for other in others}, channels)


Run.plot = plot


def metrics_of(record: Record) -> dict[str, str]:
    """The test metrics that are worth reading under this run's question: each one's key in `record.test`, and title."""
    tested = (record.test or {}).get("full", {})
    found = {}
    for name, metric in registry.components("metric").items():
        key = name if name in tested else f"{name}@{K}"
        adds_nothing = name in _OF_SEVERAL_ITEMS and record.settings.split == "last"
        if key in tested and not adds_nothing:
            found[key] = metric.title.replace("@k", f"@{K}")
    return found


def what_ifs(record: Record) -> dict[str, dict[str, Any]]:
    """Single changes worth trying: each in words, and as settings."""
    changes: dict[str, dict[str, Any]] = {}
    channels = record.settings.get("channels", ())
    if len(channels) > 1:
        for name in channels:
            rest = tuple(other for other in channels if other != name)
            changes[f"Without {registry.title_of('channel', name)}"] = {"channels": rest}
    if "sampler" in record.settings:
        for name in registry.components("sampler"):
            if name != record.settings.sampler:
                changes[f"With the {name} sampler"] = {"sampler": name}
    if "seed" in record.settings:
        changes["With another seed"] = {"seed": record.settings.seed + 1}
    return changes


def submit_what_if(run: RunLike, owner: str = "", **changes: Any) -> Run:
    """Queue the same run but for these settings. Every other one is held, where `submit` would move its default."""
    from tcncf.training import defaults

    run = as_run(run)
    queue.check_room(owner)
    data = datasets.read(run.data_folder)
    held = resolving.changed(run.record.settings, **changes)
    resolving.refuse_idle(held, changes)
    new_run = store.create(datasets.save(data), defaults.settings_for(data, **held), owner)
    queue.add(new_run)
    return new_run


def paired_difference(run: RunLike, reference: RunLike, ranking: str = "full", metric: str = "ndcg") -> Difference:
    """On the test, user by user. The interval covers the choice of users, and not the luck of either run's seed."""
    run, reference = as_run(run), as_run(reference)
    _check_alike(run, reference)
    ours, theirs = _by_user(run, ranking, metric).align(_by_user(reference, ranking, metric), join="inner")
    return difference(Sample(np.array([ours])), Sample(np.array([theirs])))


def _by_user(run: Run, ranking: str, metric: str) -> pd.Series:
    if ranking not in (run.record.test or {}):
        raise UserError(f"Run {run.id} has no test with {ranking} ranking.")
    rows = run.ranks
    rows = rows[rows[ranking] > 0]
    values = measure(metric, Ranks(rows["user"].to_numpy(), rows[ranking].to_numpy()))
    return pd.Series(values, index=rows["user"].unique())


def _check_alike(run: Run, other: Run) -> None:
    if run.record.split_key != other.record.split_key:
        raise UserError(f"Runs {run.id} and {other.id} were not asked the same question of the same data.")
