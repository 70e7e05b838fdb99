"""The paper's six claims, each with a verdict computed from a study's results."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from tcncf.studies import statistics
from tcncf.studies.results import Results
from tcncf.studies.statistics import BETTER, WORSE, Difference, Measure

SUPPORTED, PARTLY, UNSUPPORTED = "Supported", "Partly supported", "Not supported"
CONTRADICTED, UNTESTED = "Contradicted", "Not tested here"
TABLE_2 = ["ncf", "ncf-ns", "ncf-aip", "tcncf"]
RIVALS = ("dha-rs-gmf", "dha-rs-mlp", "jrl")
CLAIMED_GAINS = {"hr": 0.0348, "ndcg": 0.0456}
OUR_READING = "The paper's sampler equation is not available to us, so the formula tested is our reading of it."

# An arm and the factor sizes to average it over.
Side = tuple[str, Sequence[int]]


@dataclass(frozen=True)
class Claim:
    statement: str
    verdict: str
    evidence: list[str]


class _Missing(Exception):
    pass


class _Judge:
    def __init__(self, results: Results, protocol: str) -> None:
        self.results, self.sizes, self.protocol = results, results.common_sizes([*TABLE_2, *RIVALS]), protocol
        self.both = [Measure(metric, 10, protocol) for metric in CLAIMED_GAINS]

    def compare(self, pairs: Sequence[tuple[Side, Side]], measures: list[Measure]) -> list[Difference]:
        """Pair by pair and measure by measure, corrected as one family."""
        found = []
        for pair in pairs:
            for measure in measures:
                arm, reference = (statistics.sample(self.results, name, measure, sizes) for name, sizes in pair)
                if not (arm and reference):
                    raise _Missing(f"It needs finished runs of {pair[0][0]} and {pair[1][0]}.")
                found.append(statistics.difference(arm, reference, len(pairs) * len(measures)))
        return found

    def beats(self, *pairs: tuple[str, str], measures: list[Measure] | None = None) -> tuple[str, list[str]]:
        measures = measures or self.both
        found = self.compare([((arm, self.sizes), (other, self.sizes)) for arm, other in pairs], measures)
        lines = []
        for n, (arm, other) in enumerate(pairs):
            effects = zip(measures, found[n * len(measures) :], strict=False)
            lines.append(f"{arm} against {other}: " + "; ".join(f"{m} {_relative(d)}" for m, d in effects) + ".")
        return _verdict(found), lines

    def lead_over_ncf(self) -> tuple[str, list[str]]:
        verdict, lines = self.beats(("tcncf", "ncf"))
        # The paper does not say at which size, so each size gets its chance.
        each = self.compare([(("tcncf", [size]), ("ncf", [size])) for size in self.sizes], self.both)
        by_size = dict(zip(self.sizes, zip(each[::2], each[1::2], strict=True), strict=True))
        reached = [
            pair
            for pair in by_size.values()
            if all(
                d.low > 0 and d.high >= gain * d.reference for d, gain in zip(pair, CLAIMED_GAINS.values(), strict=True)
            )
        ]
        size = max(by_size, key=lambda size: by_size[size][1].difference)
        hr, ndcg = by_size[size]
        lines.append(f"At its best size, {size} factors: HR@10 {_relative(hr)}; NDCG@10 {_relative(ndcg)}.")
        return SUPPORTED if reached else PARTLY if verdict == SUPPORTED else verdict, lines

    def growth(self) -> tuple[str, list[str]]:
        models = [model for model in ("tcncf", "ncf", *RIVALS) if model in self.results.arms]
        if len(self.sizes) < 2 or not models:
            raise _Missing("It needs the paper's models at two or more factor sizes.")
        steps, ndcg = list(pairwise(self.sizes)), self.both[1:]
        overall = self.compare([((m, self.sizes[-1:]), (m, self.sizes[:1])) for m in models], ndcg)
        stepwise = self.compare([((m, [after]), (m, [before])) for m in models for before, after in steps], ndcg)
        span = f"from {self.sizes[0]} to {self.sizes[-1]} factors"
        lines = [f"{model} {span}: NDCG@10 {_relative(d)}." for model, d in zip(models, overall, strict=True)]
        rises, falls = (sum(d.verdict == verdict for d in stepwise) for verdict in (BETTER, WORSE))
        lines.append(f"Steps to the next size: {rises} of {len(stepwise)} clearly up, {falls} clearly down.")
        return PARTLY if falls and _verdict(overall) == SUPPORTED else _verdict(overall), lines

    def convergence(self) -> tuple[str, list[str]]:
        others = [model for model in ("ncf", *RIVALS) if model in self.results.arms] or ["ncf"]
        pairs = [("tcncf", other) for other in others]
        verdict, lines = self.beats(*pairs, measures=[Measure("ndcg", 50, self.protocol)])
        gaps = {}
        for k in (10, 50):
            sides = [((arm, self.sizes), (other, self.sizes)) for arm, other in pairs]
            leads = [0, *(d.difference for d in self.compare(sides, [Measure("hr", k, self.protocol)]))]
            gaps[k] = max(leads) - min(leads)
        lines.insert(0, f"The models' HR spans {gaps[10]:.4f} at k = 10 and {gaps[50]:.4f} at k = 50.")
        return PARTLY if verdict == SUPPORTED and gaps[50] >= gaps[10] else verdict, lines


def judge(results: Results, protocol: str = "sampled") -> list[Claim]:
    court = _Judge(results, protocol)
    tests: dict[str, Callable[[], tuple[str, list[str]]]] = {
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


def _verdict(found: list[Difference]) -> str:
    """For a claim that every one of these differences is above zero."""
    verdicts = {difference.verdict for difference in found}
    if BETTER in verdicts:
        return SUPPORTED if verdicts == {BETTER} else PARTLY
    return CONTRADICTED if WORSE in verdicts else UNSUPPORTED


def _relative(d: Difference) -> str:
    mean, low, high = (value / (d.reference or 1) for value in (d.difference, d.low, d.high))
    return f"{mean:+.1%} ({low:+.1%} to {high:+.1%})"
