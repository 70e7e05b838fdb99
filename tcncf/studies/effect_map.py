"""The map: what each channel and sampler adds, on each data set, under each question."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from tcncf.core import registry
from tcncf.core.errors import UserError
from tcncf.evaluation.statistics import BETTER, TOO_FEW_SEEDS, UNDETECTED, WORSE, Difference, difference
from tcncf.studies import results, statistics
from tcncf.studies.arms import named_settings
from tcncf.studies.map_plan import BASE, BASE_CHANNELS, Part, registered_parts
from tcncf.studies.study import Plan, Study, all_studies
from tcncf.studies.tables import Measure, Results, counted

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
    def budget(self) -> str:
        return self.results.budget

    @property
    def source(self) -> str:
        return "recorded" if self.results.is_recorded else "run here"

    @cached_property
    def effects(self) -> dict[Part, Effect]:
        """With the same runs and the same correction as a comparison of all the study's arms."""
        found, plan = self.results, self.results.plan
        sizes = found.common_sizes(found.arms)
        samples = {arm: statistics.sample(found, arm, MEASURE, sizes) for arm in found.planned_arms}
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
        """Why cells are empty, each reason with the titles of its parts."""
        titles: dict[str, list[str]] = {}
        for effect in map(self.effect_of, parts):
            if effect.found is None:
                titles.setdefault(effect.why, []).append(effect.part.title)
        return titles

    def _why_missing(self, arms: list[str]) -> str:
        missing = self.results.missing
        return next(iter(missing.loc[missing["arm"].isin(arms), "why"]), "Its arms share no finished factor size.")


def is_column(plan: Plan) -> bool:
    """Whether its arms are `ncf` and, apart from that, only `ncf` with one part changed."""
    arms = {cell.arm for cell in plan.cells}
    by_part = _arms_by_part(plan)
    return arms == {BASE, *by_part.values()} and bool(by_part or plan.left_out)


def columns(recorded_only: bool = False) -> list[Column]:
    """The recorded ones, then this workspace's newest for each data set and question."""
    found = _columns_among(results.recorded_studies())
    if not recorded_only:
        found += _columns_among(all_studies())
    return found


def parts_of(shown: Sequence[Column]) -> list[Part]:
    """The rows: what is registered, and whatever else the studies have, such as a plug-in that is not loaded."""
    parts = dict.fromkeys([*registered_parts(), *(part for column in shown for part in column.effects)])
    return sorted(parts, key=lambda part: part.kind)


def table(shown: Sequence[Column]) -> pd.DataFrame:
    """A row for each cell."""
    rows = []
    for column in shown:
        for part in parts_of(shown):
            effect = column.effect_of(part)
            row = {"data": column.data, "question": column.question, "part": part.title, "verdict": effect.verdict}
            if effect.found:
                row |= vars(effect.found) | {"without it": effect.found.reference}
            about = {"study": column.results.plan.name, "source": column.source, "budget": column.budget}
            rows.append(row | about | {"why": effect.why, "measure": CAPTION})
    names = ["data", "question", "part", "difference", "low", "high", "without it", "verdict", "why"]
    return pd.DataFrame(rows, columns=[*names, "study", "source", "budget", "measure"])


def findings(shown: Sequence[Column]) -> list[str]:
    """Up to three sentences. For the two questions that gain most, what helps most; then how the paper's parts did."""
    judged = [
        (column, effect)
        for column in shown
        for effect in column.effects.values()
        if effect.found and effect.verdict != TOO_FEW_SEEDS
    ]
    gains = [(column, effect) for column, effect in judged if effect.verdict == BETTER and not effect.part.is_in_base]
    best_by_question: dict[str, tuple[Column, Effect]] = {}
    for column, effect in sorted(gains, key=lambda cell: -cell[1].relative):
        best_by_question.setdefault(column.question, (column, effect))
    sentences = [_gain(column, effect, judged) for column, effect in best_by_question.values()]
    of_the_paper = _of_the_paper(judged)
    return [*sentences[:2], of_the_paper] if of_the_paper else sentences[:3]


def _gain(column: Column, effect: Effect, judged: list[tuple[Column, Effect]]) -> str:
    assert effect.found is not None
    before = effect.found.reference
    sentence = (
        f"Asked “{column.results.question_in_words}”, {_in_words(effect.part)} adds most: "
        f"NDCG@10 rises from {before:.3f} to {before + effect.found.difference:.3f} on {column.data}"
    )
    elsewhere = [
        other.verdict
        for place, other in judged
        if other.part == effect.part and place.question == column.question and place is not column
    ]
    if elsewhere:
        sentence += f", and it helps on {elsewhere.count(BETTER)} of {counted(len(elsewhere), 'other data set')}"
    return sentence + "."


def _of_the_paper(judged: list[tuple[Column, Effect]]) -> str:
    clauses = []
    for part in (Part("channel", "aip"), Part("sampler", "rank")):
        verdicts = [effect.verdict for _, effect in judged if effect.part == part]
        if not verdicts:
            continue
        tests = counted(len(verdicts), "test")
        if set(verdicts) == {UNDETECTED}:
            clauses.append(f"{_in_words(part)} makes no detectable difference in {tests}")
        else:
            helps, hurts = verdicts.count(BETTER), verdicts.count(WORSE)
            clauses.append(f"{_in_words(part)} helps in {helps} of {tests} and hurts in {hurts or 'none'}")
    return f"Of the paper's own ideas, {'; '.join(clauses)}." if clauses else ""


def _in_words(part: Part) -> str:
    title = part.title if part.title.isupper() else part.title.lower()
    return f"the {title.removesuffix(f' {part.kind}')} {part.kind}"


def _columns_among(studies: list[tuple[Study, Plan]]) -> list[Column]:
    """A data set's columns stand together, in the order of the questions."""
    chosen: dict[str, dict[str, Column]] = {}
    for study, plan in studies:
        question = plan.cells[0].settings.split
        if is_column(plan) and question not in chosen.get(plan.data_key, {}):
            with suppress(UserError):  # a damaged one says so when it is opened as a study
                column = Column(results.load(study), study)
                chosen.setdefault(plan.data_key, {})[question] = column
    order = list(registry.components("split"))
    return [by_question[question] for by_question in chosen.values() for question in order if question in by_question]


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
