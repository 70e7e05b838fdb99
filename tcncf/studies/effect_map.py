"""The map: what each channel and sampler adds, on each data set, under each question."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import pandas as pd

from tcncf.core import registry
from tcncf.core.errors import UserError
from tcncf.evaluation.statistics import Difference, difference
from tcncf.studies import results, statistics
from tcncf.studies.arms import named_settings
from tcncf.studies.contests import Outcome, contest_of, outcome_of
from tcncf.studies.map_plan import BASE, BASE_CHANNELS, Part, registered_parts
from tcncf.studies.study import Plan, Study, all_studies
from tcncf.studies.tables import Measure, Results

MEASURE = Measure("ndcg", 10, "full")
UNSUPPORTED = "does not apply"
NOT_RUN = "not run"
CAPTION = (
    f"Each cell is the change in full NDCG@10 from adding that one part to {BASE} (GMF and MLP: to the other one). "
    "95% intervals pair users and count the variation between seeds, with Bonferroni's correction within each column."
)


@dataclass(frozen=True)
class Effect:
    """One cell. Without a difference, `why` says why there is none."""

    part: Part
    verdict: str
    arm: str = ""
    reference: str = ""
    found: Difference | None = None
    why: str = ""

    @property
    def relative(self) -> float:
        if self.found is None or self.found.reference == 0:
            return 0.0
        return self.found.difference / self.found.reference


@dataclass(frozen=True, eq=False)
class Column:
    """One study, on one data set under one question."""

    results: Results
    # To open it by; None for results that were handed in.
    study: Study | None = None

    @property
    def data(self) -> str:
        return self.results.plan.data_name

    @property
    def question(self) -> str:
        return registry.title_of("split", self.results.question)

    @property
    def title(self) -> str:
        return f"{self.data}, {self.question.lower()}"

    @property
    def budget(self) -> str:
        return self.results.budget

    @property
    def source(self) -> str:
        return "recorded" if self.results.is_recorded else "run here"

    @property
    def arms_of_parts(self) -> list[str]:
        """With `ncf`, and without any rivals."""
        return [BASE, *_arms_by_part(self.results.plan).values()]

    @cached_property
    def outcome(self) -> Outcome | None:
        """Where the column has rivals."""
        return outcome_of(self.results, MEASURE)

    @cached_property
    def effects(self) -> dict[Part, Effect]:
        """With the same runs and the same correction as a comparison of `arms_of_parts`."""
        found, plan = self.results, self.results.plan
        sizes = found.common_sizes(self.arms_of_parts)
        samples = {arm: statistics.sample(found, arm, MEASURE, sizes) for arm in self.arms_of_parts}
        comparisons = len([values for values in samples.values() if values]) - 1
        effects = {}
        for part, own_arm in _arms_by_part(plan).items():
            arm, reference = (BASE, own_arm) if part.is_in_base else (own_arm, BASE)
            with_part, without = samples[arm], samples[reference]
            if with_part and without:
                change = difference(with_part, without, comparisons)
                effects[part] = Effect(part, change.verdict, arm, reference, change)
            else:
                effects[part] = Effect(part, NOT_RUN, why=self._why_missing([arm, reference]))
        for key, why in plan.left_out.items():
            part = Part.from_key(key)
            effects[part] = Effect(part, UNSUPPORTED, why=why)
        return effects

    def effect_of(self, part: Part) -> Effect:
        return self.effects.get(part) or Effect(part, NOT_RUN, why="It was not loaded when this study was planned.")

    def reasons(self, parts: Sequence[Part]) -> dict[str, list[str]]:
        """Why cells are empty, apart from missing runs: each reason with the titles of its parts."""
        titles: dict[str, list[str]] = {}
        for effect in map(self.effect_of, parts):
            is_waiting = effect.verdict == NOT_RUN and effect.part in self.effects
            if effect.found is None and not is_waiting:
                titles.setdefault(effect.why, []).append(effect.part.title)
        return titles

    def _why_missing(self, arms: list[str]) -> str:
        missing = self.results.missing
        return next(iter(missing.loc[missing["arm"].isin(arms), "why"]), "Its arms share no finished factor size.")


def is_column(plan: Plan) -> bool:
    """Whether its arms are `ncf`, `ncf` with one part changed, and at most the models of its question's contest."""
    arms = set(plan.arms) - set(contest_of(plan.question["split"]).models)
    by_part = _arms_by_part(plan)
    return arms == {BASE, *by_part.values()} and bool(by_part or plan.left_out)


def columns(recorded_only: bool = False) -> list[Column]:
    """This workspace's newest for each data set and question, then the recorded ones."""
    own = [] if recorded_only else _columns_among(all_studies())
    return own + _columns_among(results.recorded_studies())


def parts_of(shown: Sequence[Column]) -> list[Part]:
    """The rows: what is registered, and whatever else the studies have, such as a plug-in that is not loaded."""
    parts = dict.fromkeys([*registered_parts(), *(part for column in shown for part in column.effects)])
    return sorted(parts, key=lambda part: part.kind)


def caption(shown: Sequence[Column]) -> str:
    """For the map away from the page: how to read it, what each column was given, and what is missing."""
    by_budget: dict[str, list[str]] = {}
    for column in shown:
        by_budget.setdefault(column.budget, []).append(column.title)
    sentences = [CAPTION]
    for budget, titles in by_budget.items():
        sentences.append(f"{'Budget' if len(by_budget) == 1 else '; '.join(titles)}: {budget}.")
    sentences += [f"{column.title}: {column.results.missing_note}" for column in shown if column.results.missing_note]
    reasons = dict.fromkeys(why for column in shown for why in column.results.plan.left_out.values())
    if reasons:
        sentences.append(f"Where a part {UNSUPPORTED}: {' '.join(reasons)}")
    return " ".join(sentences)


def table(shown: Sequence[Column]) -> pd.DataFrame:
    """A row for each cell."""
    parts, rows = parts_of(shown), []
    for column in shown:
        for effect in map(column.effect_of, parts):
            found = effect.found
            numbers = [found.difference, found.low, found.high, found.reference] if found else [math.nan] * 4
            notes = f"{CAPTION} {column.results.missing_note}".strip()
            of_the_column = [column.results.plan.name, column.source, column.budget, notes]
            where = [column.data, column.question, effect.part.title]
            rows.append([*where, *numbers, effect.verdict, effect.why, *of_the_column])
    names = ["data", "question", "part", "difference", "low", "high", "without it", "verdict", "why"]
    return pd.DataFrame(rows, columns=[*names, "study", "source", "budget", "notes"])


def winners(shown: Sequence[Column]) -> pd.DataFrame:
    """A row for each column that has rivals: our preset for its question against the best of them."""
    rows = []
    for column in shown:
        if outcome := column.outcome:
            found = outcome.found
            models = [outcome.ours, outcome.own_mean, outcome.rival, found.reference]
            change = [found.difference, found.low, found.high, found.verdict]
            rows.append([column.data, column.question, *models, *change, column.source, column.budget])
    models = ["ours", f"our {MEASURE}", "best rival", f"its {MEASURE}"]
    change = ["difference", "low", "high", "verdict"]
    return pd.DataFrame(rows, columns=["data", "question", *models, *change, "source", "budget"])


def _columns_among(studies: list[tuple[Study, Plan]]) -> list[Column]:
    """A data set's columns stand together, in the order of the questions."""
    chosen: dict[str, dict[str, Column]] = {}
    for study, plan in studies:
        question = plan.cells[0].settings.split
        if is_column(plan) and question not in chosen.get(plan.data_key, {}):
            with suppress(UserError):  # a damaged one says so when it is opened as a study
                column = _column_of(study)
                chosen.setdefault(plan.data_key, {})[question] = column
    order = list(registry.components("split"))
    return [by_question[question] for by_question in chosen.values() for question in order if question in by_question]


def _column_of(study: Study) -> Column:
    found = results.load(study)
    return _recorded_column(found, study.folder) if found.is_recorded else Column(found, study)


@lru_cache(maxsize=32)
def _recorded_column(found: Results, folder: Path) -> Column:
    """Its effects are computed once, since Overview asks for them at every visit."""
    return Column(found, Study(folder))


def _arms_by_part(plan: Plan) -> dict[Part, str]:
    found = {}
    for cell in plan.cells:
        named = named_settings(cell.arm)
        if cell.settings.model != BASE:
            continue
        if list(named) == ["sampler"]:
            found[Part("sampler", named["sampler"])] = cell.arm
        if list(named) == ["channels"]:
            changed = set(named["channels"].split("+")) ^ set(BASE_CHANNELS)
            if len(changed) == 1:
                found[Part("channel", changed.pop())] = cell.arm
    return found
