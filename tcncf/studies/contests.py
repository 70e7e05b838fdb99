"""Whole models against each other: which of them suit a question, and whether ours beats the rest."""

from dataclasses import dataclass
from typing import NamedTuple

from tcncf.evaluation.statistics import BETTER, TOO_FEW_SEEDS, WORSE, Difference, difference
from tcncf.studies.statistics import sample
from tcncf.studies.tables import Measure, Results

OF_THE_PAPER = "tcncf"


class Contest(NamedTuple):
    # The preset that was made for the question.
    ours: str
    rivals: tuple[str, ...]

    @property
    def models(self) -> list[str]:
        return list(dict.fromkeys([OF_THE_PAPER, self.ours, *self.rivals]))


CONTESTS = {
    "last": Contest("tcncf-time", ("sasrec", "transitions", "ease", "popularity")),
    "future": Contest("tcncf-trend", ("ease-trend", "trending", "ease", "popularity")),
    "new-items": Contest("tcncf-content", ("content-knn", "popularity")),
}
# For a question that says nothing of time, such as a test file.
GENERAL_CONTEST = Contest(OF_THE_PAPER, ("ials", "ease", "popularity"))


@dataclass(frozen=True)
class Outcome:
    """Ours against the rival with the best mean."""

    ours: str
    rival: str
    found: Difference
    # All that it was picked from.
    rivals: list[str]

    @property
    def own_mean(self) -> float:
        return self.found.reference + self.found.difference

    @property
    def sentence(self) -> str:
        ours, rival = f"{self.ours} ({self.own_mean:.3f})", f"{self.rival} ({self.found.reference:.3f})"
        if self.found.verdict == BETTER:
            return f"{ours} beats its best rival, {rival}."
        if self.found.verdict == WORSE:
            return f"{ours} loses to {rival}."
        if self.found.verdict == TOO_FEW_SEEDS:
            return f"{ours} against its best rival, {rival}: {TOO_FEW_SEEDS}."
        return f"{ours} and its best rival, {rival}, show no detectable difference."


def contest_of(question: str) -> Contest:
    return CONTESTS.get(question, GENERAL_CONTEST)


def outcome_of(results: Results, measure: Measure) -> Outcome | None:
    """None until ours and every planned rival have a result. The test picks the rival, so all count as comparisons."""
    contest = contest_of(results.question)
    planned = [name for name in contest.rivals if name in results.planned_arms]
    sizes = results.common_sizes([contest.ours, *planned])
    ours = sample(results, contest.ours, measure, sizes)
    rivals = {name: values for name in planned if (values := sample(results, name, measure, sizes))}
    if ours is None or not planned or len(rivals) < len(planned):
        return None
    best = max(rivals, key=lambda name: rivals[name].mean)
    return Outcome(contest.ours, best, difference(ours, rivals[best], comparisons=len(rivals)), planned)
