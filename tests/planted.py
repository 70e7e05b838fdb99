"""Quick studies. A planted one is never trained: its ranks are drawn, so a test knows what should be found."""

import itertools

import numpy as np
import pandas as pd

from tcncf.core import resolving
from tcncf.data.dataset import Size
from tcncf.studies import dispatch, executors
from tcncf.studies.arms import named_settings
from tcncf.studies.contests import contest_of
from tcncf.studies.map_plan import registered_parts
from tcncf.studies.study import Cell, Plan, create
from tcncf.studies.tables import MISSING_COLUMNS, RUN_COLUMNS, Results, runs_table


def run_here(plan):
    """A real study, trained in this process, which saves starting workers."""
    study = create(plan)
    dispatch.run_study(study, executors=[executors.Here()])
    return study


def planted(
    arms, skill, sizes=(8,), seeds=3, users=4000, split="last", finished=None, data="drawn", validation=None, **of_plan
):
    """An arm's ranks are better the higher `skill(arm, factors)` is. Only the first `finished` runs have ended."""
    random, cells = np.random.default_rng(0), []
    for seed, size, arm in itertools.product(range(seeds), sizes, arms):
        chosen = {"model": arm.split(",")[0], "factors": size, "seed": seed, "split": split, **named_settings(arm)}
        cells.append(Cell(arm=arm, run=f"study-{len(cells)}", settings=resolving.resolve(chosen)))
    size = Size(users=users, items=500, interactions=10 * users)
    of_plan = {"name": "Drawn", "data_key": data.ljust(16, "0"), "command": "tcncf study"} | of_plan
    plan = Plan(data_name=data, size=size, cells=cells, **of_plan)

    rows = [{"run": cell.run, "arm": cell.arm, "factors": cell.factors, "seed": cell.seed} for cell in cells]
    done = [
        row | {"train_seconds": 1.0, "validation": validation and validation(row["arm"])} for row in rows[:finished]
    ]
    missing = runs_table([row | {"why": "It has not started."} for row in rows[len(done) :]], MISSING_COLUMNS)
    drawn = np.array([random.geometric(skill(row["arm"], row["factors"]), users) for row in done])
    ranks = {"sampled": np.minimum(drawn, 101), "full": drawn} if split == "last" else {"full": drawn}
    halves = pd.DataFrame({"user activity": pd.Categorical(np.repeat(["few", "many"], users // 2))})
    return Results(plan, runs_table(done, RUN_COLUMNS), ranks, np.arange(users), "a test", missing, (), halves)


def planted_column(changes, rivals=False, **options):
    """A column of the map. `changes` are to the skill of arms such as "channels=gmf+mlp+time"."""
    arms = ["ncf", *(part.arm for part in registered_parts())]
    if rivals:
        arms += contest_of(options.get("split", "last")).models
    return planted(arms, lambda arm, factors: 0.05 + changes.get(arm.removeprefix("ncf, "), 0), seeds=5, **options)
