"""The paper's six claims, each with a verdict computed from a study's results."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from tcncf.evaluation.statistics import BETTER, WORSE, Difference, difference
from tcncf.studies.statistics import sample
from tcncf.studies.tables import Measure, Results

SUPPORTED = "Supported"
PARTLY = "Partly supported"
UNSUPPORTED = "Not supported"
CONTRADICTED = "Contradicted"
UNTESTED = "Not tested here"
NO_VERDICT = "Too few seeds to tell"
TABLE_2 = ["ncf", "ncf-ns", "ncf-aip", "tcncf"]
RIVALS = ("dha-rs-gmf", "dha-rs-mlp", "jrl")
CLAIMED_GAINS = {"hr": 0.0348, "ndcg": 0.0456}
# The ends of the paper's figure of accuracy against k.
SHORT_LIST = 10
LONG_LIST = 50
OUR_READING = "The paper's sampler equation is not available to us, so the formula tested is our reading of it."

# An arm and the factor sizes to average it over.
Side = tuple[str, Sequence[int]]
# A verdict and the lines of evidence for it.
Finding = tuple[str, list[str]]


@dataclass(frozen=True)
class Claim:
    statement: str
    verdict: str
    evidence: list[str]


class _Missing(Exception):
    pass


class _Judge:
    def __init__(self, results: Results, protocol: str) -> None:
        self.results = results
        self.protocol = protocol
        self.sizes = results.common_sizes([*TABLE_2, *RIVALS])
        self.hr = Measure("hr", SHORT_LIST, protocol)
        self.ndcg = Measure("ndcg", SHORT_LIST, protocol)

    def compare(self, pairs: Sequence[tuple[Side, Side]], measures: list[Measure]) -> list[list[Difference]]:
        """For each pair, its difference in each measure, all corrected as one family."""
        family = len(pairs) * len(measures)
        return [[self._difference(*pair, measure, family) for measure in measures] for pair in pairs]

    def beats(self, *pairs: tuple[str, str], measures: list[Measure] | None = None) -> Finding:
        measures = measures or [self.hr, self.ndcg]
        found = self.compare([((arm, self.sizes), (other, self.sizes)) for arm, other in pairs], measures)
        lines = []
        for (arm, other), effects in zip(pairs, found, strict=True):
            amounts = [f"{measure} {_relative(effect)}" for measure, effect in zip(measures, effects, strict=True)]
            lines.append(f"{arm} against {other}: {'; '.join(amounts)}.")
        return _verdict([effect for effects in found for effect in effects]), lines

    def lead_over_ncf(self) -> Finding:
        verdict, lines = self.beats(("tcncf", "ncf"))
        # The paper does not say at which size, so each size gets its chance.
        found = self.compare([(("tcncf", [size]), ("ncf", [size])) for size in self.sizes], [self.hr, self.ndcg])
        by_size = dict(zip(self.sizes, found, strict=True))
        best_size = max(by_size, key=lambda size: by_size[size][1].difference)
        hr, ndcg = by_size[best_size]
        lines.append(f"At its best size, {best_size} factors: HR@10 {_relative(hr)}; NDCG@10 {_relative(ndcg)}.")
        if verdict == NO_VERDICT:
            return verdict, lines
        if any(_reaches(hr, CLAIMED_GAINS["hr"]) and _reaches(ndcg, CLAIMED_GAINS["ndcg"]) for hr, ndcg in found):
            return SUPPORTED, lines
        return _at_most_partly(verdict), lines

    def growth(self) -> Finding:
        models = [model for model in ("tcncf", "ncf", *RIVALS) if model in self.results.arms]
        if len(self.sizes) < 2 or not models:
            raise _Missing("It needs the paper's models at two or more factor sizes.")
        smallest, largest = self.sizes[0], self.sizes[-1]
        ends = [((model, [largest]), (model, [smallest])) for model in models]
        steps = [((model, [after]), (model, [before])) for model in models for before, after in pairwise(self.sizes)]
        overall = [effect for (effect,) in self.compare(ends, [self.ndcg])]
        stepwise = [effect.verdict for (effect,) in self.compare(steps, [self.ndcg])]
        lines = [
            f"{model} from {smallest} to {largest} factors: NDCG@10 {_relative(effect)}."
            for model, effect in zip(models, overall, strict=True)
        ]
        verdict = _verdict(overall)
        if verdict == NO_VERDICT:
            return verdict, lines
        rises, falls = stepwise.count(BETTER), stepwise.count(WORSE)
        lines.append(f"Steps to the next size: {rises} of {len(stepwise)} clearly up, {falls} clearly down.")
        return _at_most_partly(verdict) if falls else verdict, lines

    def convergence(self) -> Finding:
        others = [model for model in ("ncf", *RIVALS) if model in self.results.arms] or ["ncf"]
        pairs = [("tcncf", other) for other in others]
        verdict, lines = self.beats(*pairs, measures=[Measure("ndcg", LONG_LIST, self.protocol)])
        short, long = self._span_of_hr(others, SHORT_LIST), self._span_of_hr(others, LONG_LIST)
        lines.insert(0, f"The models' HR spans {short:.4f} at k = {SHORT_LIST} and {long:.4f} at k = {LONG_LIST}.")
        return verdict if long < short else _at_most_partly(verdict), lines

    def _span_of_hr(self, others: list[str], k: int) -> float:
        pairs = [(("tcncf", self.sizes), (other, self.sizes)) for other in others]
        leads = [effect.difference for (effect,) in self.compare(pairs, [Measure("hr", k, self.protocol)])]
        return max(0, *leads) - min(0, *leads)

    def _difference(self, first: Side, second: Side, measure: Measure, family: int) -> Difference:
        arm, reference = (sample(self.results, name, measure, sizes) for name, sizes in (first, second))
        if arm is None or reference is None:
            raise _Missing(f"It needs finished runs of {first[0]} and {second[0]}.")
        return difference(arm, reference, family)


def judge(results: Results, protocol: str | None = None) -> list[Claim]:
    court = _Judge(results, results.measure(protocol=protocol).protocol)
    tests: dict[str, Callable[[], Finding]] = {
        "TCNCF beats NCF by 3.48% in HR@10 and 4.56% in NDCG@10": court.lead_over_ncf,
        "TCNCF beats DHA-RS and JRL": lambda: court.beats(*(("tcncf", rival) for rival in RIVALS)),
        "Every model improves as the factor size grows": court.growth,
        "The rank sampler helps by itself": lambda: court.beats(("ncf-ns", "ncf")),
        "AIP helps by itself, and more than the sampler": lambda: court.beats(
            ("ncf-aip", "ncf"), ("ncf-aip", "ncf-ns")
        ),
        "As k grows, HR converges while TCNCF keeps its NDCG lead": court.convergence,
    }
    claims = []
    for statement, test in tests.items():
        try:
            claims.append(Claim(statement, *test()))
        except _Missing as missing:
            claims.append(Claim(statement, UNTESTED, [str(missing)]))
    return claims


def caption(results: Results, protocol: str) -> str:
    return (
        "The paper makes these claims on MovieLens-1M, about the next item, with sampled ranking. "
        f"Judged here on {results.plan.data_name}, with {protocol} ranking, by the study “{results.plan.name}”, "
        f"which asks: {results.question_in_words} Effects are relative and averaged over factor sizes; 95% intervals "
        f"have Bonferroni's correction within each claim. {OUR_READING}"
    )


def _verdict(found: list[Difference]) -> str:
    """For a claim that every one of these differences is above zero."""
    if not all(effect.counts_seeds for effect in found):
        return NO_VERDICT
    verdicts = {effect.verdict for effect in found}
    if verdicts == {BETTER}:
        return SUPPORTED
    if BETTER in verdicts:
        return PARTLY
    return CONTRADICTED if WORSE in verdicts else UNSUPPORTED


def _at_most_partly(verdict: str) -> str:
    return PARTLY if verdict == SUPPORTED else verdict


def _reaches(effect: Difference, gain: float) -> bool:
    """Whether it is better, by an amount that may be as large as this relative gain."""
    return effect.verdict == BETTER and effect.high >= gain * effect.reference


def _relative(effect: Difference) -> str:
    if effect.reference == 0:
        return f"{effect.difference:+.4f} ({effect.low:+.4f} to {effect.high:+.4f}), from zero"
    mean, low, high = (value / effect.reference for value in (effect.difference, effect.low, effect.high))
    return f"{mean:+.1%} ({low:+.1%} to {high:+.1%})"
