"""The map: what each channel and sampler adds to `ncf`, by data set and question."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from tcncf.api.comparing import run_study
from tcncf.api.datasets import Data, load
from tcncf.api.findings import ResultsLike, results_of
from tcncf.core.errors import UserError
from tcncf.core.progress import Progress
from tcncf.studies import effect_map, map_plan, map_summary
from tcncf.studies.effect_map import CAPTION as MAP_CAPTION
from tcncf.studies.effect_map import Column as MapColumn
from tcncf.studies.effect_map import is_column as is_map_study
from tcncf.studies.effect_map import parts_of as map_parts
from tcncf.studies.map_plan import FACTORS, SEEDS
from tcncf.studies.map_plan import Part as MapPart
from tcncf.studies.study import Plan
from tcncf.studies.tables import Results
from tcncf.workspace import datasets

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

__all__ = [
    "MAP_CAPTION",
    "MapColumn",
    "MapPart",
    "is_map_study",
    "map_columns",
    "map_findings",
    "map_parts",
    "map_plot",
    "map_study",
    "map_table",
    "map_winners",
    "plan_map",
]


def plan_map(
    data: Data,
    factors: Sequence[int] = FACTORS,
    seeds: int = SEEDS,
    trials: int = 0,
    name: str = "",
    rivals: bool = False,
    **settings: Any,
) -> Plan:
    """The study behind one column, for `seconds_left` and `run_study`. `split=` is its question.

    With `rivals`, it also sets our presets for that question against the other models that suit it.
    """
    loaded = load(data)
    plan = map_plan.plan(loaded, factors, seeds, trials, name, rivals, **settings)
    datasets.save(loaded)
    return plan


def map_study(data: Data, scheduler: str | None = None, progress: Progress | None = None, **options: Any) -> Results:
    """Run one column of the map; the same call again resumes it. `options` are those of `plan_map`."""
    return run_study(plan_map(data, **options), scheduler, progress)


def map_columns(*studies: ResultsLike) -> list[MapColumn]:
    """These studies' columns. With none given, this workspace's and then the recorded ones."""
    if not studies:
        return effect_map.columns()
    found = [results_of(study) for study in studies]
    for results in found:
        if not is_map_study(results.plan):
            raise UserError(f"“{results.plan.name}” is not a column of the map: its arms are not those of map_study.")
    return [MapColumn(results) for results in found]


def map_table(*studies: ResultsLike) -> pd.DataFrame:
    """A row for each cell: its difference, interval and verdict, or why it has none."""
    return effect_map.table(map_columns(*studies))


def map_winners(*studies: ResultsLike) -> pd.DataFrame:
    """A row for each column with rivals: our preset for its question against the best of them, in full NDCG@10."""
    return effect_map.winners(map_columns(*studies))


def map_plot(*studies: ResultsLike) -> "Figure":
    from tcncf.charts.effect_map import tiles

    columns = map_columns(*studies)
    if not columns:
        raise UserError("The map has no column yet; run one for your data first.")
    return tiles(columns, map_parts(columns))


def map_findings() -> list[str]:
    """Up to three sentences, computed from the recorded columns."""
    return map_summary.findings(effect_map.columns(recorded_only=True))
