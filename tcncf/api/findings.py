"""What a study found: its results, comparisons of its arms, and the paper's claims."""

from collections.abc import Sequence
from pathlib import Path

from tcncf.core.errors import UserError
from tcncf.data.sittings import sittings
from tcncf.evaluation.measuring import K
from tcncf.evaluation.statistics import (
    BETTER,
    TOO_FEW_SEEDS,
    UNDETECTED,
    WORSE,
    Difference,
    Sample,
    difference,
)
from tcncf.studies import claims, head_start, results, statistics
from tcncf.studies.arms import named_settings, short_names
from tcncf.studies.results import is_recorded, recorded_studies
from tcncf.studies.statistics import MIN_GROUP, ONE_SEED, Comparison
from tcncf.studies.study import Study, all_studies
from tcncf.studies.tables import MAX_K, Measure, Results, budget_of, metric_label

__all__ = [
    "BETTER",
    "MAX_K",
    "MIN_GROUP",
    "ONE_SEED",
    "TOO_FEW_SEEDS",
    "UNDETECTED",
    "WORSE",
    "Comparison",
    "Difference",
    "Measure",
    "Results",
    "ResultsLike",
    "Sample",
    "budget_of",
    "check_record_folder",
    "claims",
    "compare",
    "difference",
    "head_start",
    "is_recorded",
    "metric_label",
    "named_settings",
    "record_study",
    "recorded_results",
    "recorded_studies",
    "results_of",
    "short_names",
    "sittings",
]

# Results, a study, its id, the name of one that comes with the app, or a folder that `record_study` wrote.
ResultsLike = Results | Study | str | Path


def results_of(study: ResultsLike) -> Results:
    if isinstance(study, Results):
        return study
    if isinstance(study, Study):
        return results.load(study)
    for known, _ in [*all_studies(), *recorded_studies()]:
        if known.id == study:
            return results.load(known)
    if is_recorded(Study(Path(study))):
        return results.load(Study(Path(study)))
    names = ", ".join(known.id for known, _ in recorded_studies())
    raise UserError(
        f"There is no study {str(study)!r}; give a study's id, a recorded study's folder, or one of {names}."
    )


def recorded_results(name: str) -> Results:
    """Of a study that comes with the app, such as "ml-1m"."""
    return results_of(results.RECORDED / name)


def check_record_folder(folder: str | Path) -> None:
    """Refuse a place that `record_study` could not use, before the study runs."""
    results.check_folder(Path(folder))


def record_study(study: ResultsLike, folder: str | Path) -> None:
    """Write its ranks and metrics, with no ids, interactions or weights. `results_of(folder)` reads them."""
    results.record(results_of(study), Path(folder))


def compare(
    study: ResultsLike,
    arms: Sequence[str] | None = None,
    reference: str | None = None,
    metric: str = "ndcg",
    k: int = K,
    protocol: str | None = None,
    factors: int | None = None,
) -> Comparison:
    """Arms against a reference, with intervals and verdicts. The result has `.table` and `.sentences`.

    By default that is every arm against `ncf` (or else the first), averaged over the factor sizes that they share.
    """
    found = results_of(study)
    return statistics.compare(found, arms, reference, found.measure(metric, k, protocol), factors)
