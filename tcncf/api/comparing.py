"""Studies: many runs on one question."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from tcncf.api.datasets import Data, load
from tcncf.core.progress import Progress, silent
from tcncf.studies import cluster, dispatch, results
from tcncf.studies import study as studies
from tcncf.workspace import datasets

if TYPE_CHECKING:
    pass


__all__ = ["run_study", "study"]


def study(
    data: Data,
    models: studies.Models,
    factors: Sequence[int] = (8, 16, 32, 64),
    seeds: int = 3,
    scheduler: str | None = None,
    progress: Progress = silent,
    **options: Any,
) -> results.Results:
    """`options` are settings for every run, and `vary={setting: values}` for an ablation."""
    loaded = load(data)
    datasets.save(loaded)
    created = studies.create(studies.plan(loaded, models, factors, seeds, **options))
    return run_study(created, scheduler, progress)


def run_study(study: studies.Study, scheduler: str | None = None, progress: Progress = silent) -> results.Results:
    if scheduler:
        with cluster.connect(scheduler, study.plan.data_key) as slots:
            dispatch.run_study(study, progress, slots)
    else:
        dispatch.run_study(study, progress)
    return results.load(study)
