"""Roughly how long a study will take: the work that is left, at the pace kept by the work that is done."""

from collections import defaultdict
from dataclasses import dataclass, field

from tcncf.studies import executors
from tcncf.studies.search import Search
from tcncf.studies.study import Cell, Plan, is_finished, run_of

START_SECONDS = 4
# What was expected counts for as much as this many seconds of finished work.
PRIOR_SECONDS = 3.0
# Of its epochs, with pruning, a trial runs about this share.
TRIAL_SHARE = 0.7
# Where validation is a rehearsal, the model trains again for about this share of its epochs.
AGAIN_SHARE = 0.8
# Loading the data, pre-training and the like cost about this many epochs.
EPOCHS_OF_PREPARATION = 1


@dataclass
class _Work:
    """Seconds on an ordinary core, except `spent`."""

    left: list[float] = field(default_factory=list)
    done: float = 0.0
    spent: float = 0.0


def seconds_left(plan: Plan, workers: int = 0) -> float:
    """By default, with the workers that this machine would have."""
    arms = _work_by_arm(plan)
    done = sum(work.done for work in arms)
    spent = sum(work.spent for work in arms)
    usual_pace = (spent + PRIOR_SECONDS) / (done + PRIOR_SECONDS)
    jobs = []
    for work in arms:
        pace = (work.spent + usual_pace * PRIOR_SECONDS) / (work.done + PRIOR_SECONDS)
        jobs += [pace * seconds for seconds in work.left]
    if not jobs:
        return 0
    workers = workers or len(executors.local(plan.settings_to_train))
    return START_SECONDS + max(sum(jobs) / workers, *jobs)


def _work_by_arm(plan: Plan) -> list[_Work]:
    arms: dict[str, _Work] = defaultdict(_Work)
    cell_of_search = {cell.search: cell for cell in plan.cells}
    for search in plan.searches:
        _add_trials(arms[search.arm], search.so_far(), cell_of_search[search.id])
    for cell in plan.cells:
        _add_run(arms[cell.arm], cell)
    return list(arms.values())


def _add_trials(work: _Work, search: Search, cell: Cell) -> None:
    for trial in search.trials:
        work.done += _training(cell, len(trial.curve)) + cell.validation_seconds * len(trial.curve)
        work.spent += trial.seconds
    made = {trial.number for trial in search.trials}
    for number in set(range(1, search.budget + 1)) - made:
        epochs = search.settings.get("epochs", 1) * (1 if number == 1 else TRIAL_SHARE)
        work.left.append(_training(cell, epochs) + cell.validation_seconds * epochs)


def _add_run(work: _Work, cell: Cell) -> None:
    if is_finished(cell):
        record = run_of(cell).record
        work.done += _training(cell, len(record.history))
        if cell.is_trained_again:
            work.done += _training(cell, record.best_epoch)
        work.spent += record.train_seconds
        return
    epochs = cell.settings.get("epochs", 1)
    seconds = _training(cell, epochs) + cell.test_seconds
    if cell.settings.get("validation"):
        seconds += cell.validation_seconds * epochs
    if cell.is_trained_again:
        seconds += _training(cell, AGAIN_SHARE * epochs)
    work.left.append(seconds)


def _training(cell: Cell, epochs: float) -> float:
    return cell.epoch_seconds * (epochs + EPOCHS_OF_PREPARATION)
