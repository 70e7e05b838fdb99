"""Studies: many runs on one question. Planning, tuning, running and looking after them."""

import warnings
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any

from tcncf.api.datasets import Data, load
from tcncf.core import console
from tcncf.core.errors import Note, worded
from tcncf.core.progress import Progress
from tcncf.core.settings import Between
from tcncf.data.dataset import Dataset
from tcncf.studies import results
from tcncf.studies import study as studies
from tcncf.studies.claims import TABLE_2 as PAPER_MODELS
from tcncf.studies.request import Models, parsed_arm
from tcncf.studies.search import Search, Trial
from tcncf.studies.study import Cell, Plan, Study, all_studies, open_study, run_of, why_missing
from tcncf.workspace import datasets

if TYPE_CHECKING:
    from tcncf.studies.executors import Executor

__all__ = [
    "PAPER_MODELS",
    "Cell",
    "Plan",
    "Search",
    "Study",
    "Trial",
    "all_studies",
    "delete_study",
    "open_study",
    "parsed_arm",
    "plan_study",
    "rename_study",
    "run_of",
    "run_study",
    "seconds_left",
    "studies_ahead",
    "study",
    "submit_study",
    "tune",
    "why_missing",
]


def study(
    data: Data,
    models: Models,
    factors: Sequence[int] = (8, 16, 32, 64),
    seeds: int = 3,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> results.Results:
    """Plan a study and run it; the same call again resumes it. `options` are those of `plan_study`."""
    plan = plan_study(load(data), models, factors, seeds, **options)
    for note in plan.notes:
        warnings.warn(Note(worded(note, "python")), stacklevel=2)
    return run_study(plan, scheduler, progress)


def plan_study(
    data: Dataset,
    models: Models,
    factors: Sequence[int] = (8, 16, 32, 64),
    seeds: int = 3,
    vary: Mapping[str, Sequence[Any]] | None = None,
    name: str = "",
    trials: int = 0,
    **shared: Any,
) -> Plan:
    """What a study would run. The data is stored, and nothing is trained.

    `models` are presets, or {preset: settings}, or {label: {"model": preset, **settings}}. `vary` makes an arm of
    each combination of its values. With `trials`, each arm is tuned first. `shared` are settings for every run.
    """
    from tcncf.studies import planning

    plan = planning.plan(data, models, factors, seeds, vary, name, trials, **shared)
    datasets.save(data)
    return plan


def run_study(
    wanted: Plan | Study | str, scheduler: str | None = None, progress: Progress | None = None
) -> results.Results:
    """Do what is left of it, here and now. Each run that is still missing afterwards is a warning."""
    from tcncf.studies import dispatch

    plan = wanted if isinstance(wanted, Plan) else _as_study(wanted).plan
    with _executors(scheduler, plan) as executors, console.progress_or_bar(progress) as progress:
        stored = studies.create(wanted) if isinstance(wanted, Plan) else _as_study(wanted)
        dispatch.run_study(stored, progress, executors)
    for cell in plan.cells:
        if reason := why_missing(cell):
            warnings.warn(Note(f"Missing: {cell.label}. {worded(reason, 'python')}"), stacklevel=2)
    return results.load(stored)


def submit_study(wanted: Plan | Study | str, owner: str = "") -> Study:
    """Run it in the background of this process, when the studies before it have ended."""
    from tcncf.studies import turns

    if isinstance(wanted, Plan):
        return turns.submit(wanted.model_copy(update={"owner": owner}))
    return turns.submit(_as_study(wanted))


def tune(
    data: Data,
    model: str = "tcncf",
    trials: int = 20,
    search: Mapping[str, Between | list[Any]] | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **settings: Any,
) -> Search:
    """Tune one preset on validation, and test nothing. The result has `.table` and `.chosen`.

    `settings` are held fixed. `search` gives further settings to search, or other ranges.
    """
    from tcncf.studies import dispatch, planning

    loaded = load(data)
    plan = planning.plan_of_search(loaded, model, trials, search or {}, **settings)
    datasets.save(loaded)
    with _executors(scheduler, plan) as executors, console.progress_or_bar(progress) as progress:
        return dispatch.run_search(plan, progress, executors)


def seconds_left(plan: Plan) -> float:
    """A rough estimate, for this machine."""
    from tcncf.studies import estimate

    return estimate.seconds_left(plan)


def studies_ahead(waiting: Study) -> list[Study]:
    from tcncf.studies import turns

    return turns.ahead_of(waiting)


def rename_study(wanted: Study | str, name: str) -> None:
    _as_study(wanted).rename(name)


def delete_study(wanted: Study | str) -> None:
    """With those of its runs and trials that no other study has."""
    _as_study(wanted).delete()


def _as_study(wanted: Study | str) -> Study:
    """Only a study of the workspace: one that comes with the app cannot be run or changed."""
    return open_study(wanted.id if isinstance(wanted, Study) else wanted)


def _executors(scheduler: str | None, plan: Plan) -> AbstractContextManager[Sequence["Executor"]]:
    """An empty list stands for this machine's own."""
    from tcncf.studies import cluster

    return cluster.connect(scheduler, plan) if scheduler else nullcontext(())
