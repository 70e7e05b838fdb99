"""What is left to do in a study, and which of it can start. Trials come first; a tuned run waits for its search."""

import shutil
import threading
from collections.abc import Callable
from typing import NamedTuple

from tcncf.studies import tuning
from tcncf.studies.search import Search, Trial
from tcncf.studies.study import Cell, Plan, is_finished


class TrialJob(NamedTuple):
    search: str
    order: tuning.Order


class Agenda:
    """Every worker's thread takes its jobs from here, and says when each has ended."""

    def __init__(self, plan: Plan, on_settled: Callable[[Search], None]) -> None:
        self.plan = plan
        self.on_settled = on_settled
        self.is_stopping = False
        # By search, why it could not end.
        self.troubles: dict[str, str] = {}
        self._changed = threading.Condition()
        self._searches = {search.id: _resumed(search) for search in plan.searches if not search.is_complete}
        self._trials_under_way: dict[str, set[int]] = {search_id: set() for search_id in self._searches}
        self._runs_to_start = {cell.run for cell in plan.cells if not is_finished(cell)}
        self._jobs = len(plan.cells) + sum(search.budget for search in plan.searches)
        trials_left = sum(search.budget - len(search.trials) for search in self._searches.values())
        self._jobs_ended = self._jobs - len(self._runs_to_start) - trials_left
        for search in list(self._searches.values()):
            self._end_if_complete(search)

    @property
    def share_done(self) -> float:
        return self._jobs_ended / self._jobs if self._jobs else 1.0

    def take(self) -> TrialJob | Cell | None:
        """Waits until a job can start. None when there will be no more."""
        with self._changed:
            while not self.is_stopping:
                if job := self._take_trial() or self._take_cell():
                    return job
                if not self._searches:
                    break
                self._changed.wait()
        return None

    def end_trial(self, job: TrialJob, trial: Trial) -> None:
        with self._changed:
            self._changed.notify_all()
            self._trials_under_way[job.search].discard(trial.number)
            search = self._searches.get(job.search)
            if search is None or (self.is_stopping and trial.state == "interrupted"):
                return
            if trial.state == "interrupted":
                self._give_up(search, f"Trial {trial.number} of its tuning broke off. {trial.message}")
                return
            search.keep(trial)
            search.trials = sorted([*search.trials, trial], key=lambda each: each.number)
            self._jobs_ended += 1
            self._end_if_complete(search)

    def end_run(self) -> None:
        with self._changed:
            self._jobs_ended += 1

    def stop(self) -> None:
        with self._changed:
            self.is_stopping = True
            self._changed.notify_all()

    def _take_trial(self) -> TrialJob | None:
        """From the search that is furthest behind, so that they end together and no worker idles."""
        for search in sorted(self._searches.values(), key=self._trials_begun):
            under_way = self._trials_under_way[search.id]
            if order := tuning.next_order(search, under_way):
                under_way.add(order.trial.number)
                return TrialJob(search.id, order)
        return None

    def _trials_begun(self, search: Search) -> int:
        return len(search.trials) + len(self._trials_under_way[search.id])

    def _take_cell(self) -> Cell | None:
        for cell in self.plan.cells:
            if cell.run in self._runs_to_start and cell.search not in self._searches:
                self._runs_to_start.remove(cell.run)
                return cell
        return None

    def _end_if_complete(self, search: Search) -> None:
        if not search.is_complete:
            return
        if search.best is None:
            self._give_up(search, f"Every trial of its tuning failed. {search.trials[0].message}")
            return
        self.plan = self.plan.settled(search)
        self.on_settled(search)
        del self._searches[search.id]

    def _give_up(self, search: Search, why: str) -> None:
        self.troubles[search.id] = why
        del self._searches[search.id]


def _resumed(search: Search) -> Search:
    """A search in which every trial failed starts again, in case the cause has been mended."""
    stored = search.so_far()
    if stored.is_complete and stored.best is None:
        shutil.rmtree(search.folder, ignore_errors=True)
        return search.so_far()
    return stored
