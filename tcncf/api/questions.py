"""What a question does with a data set, before any model is trained."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from tcncf.api.datasets import Data, load
from tcncf.data import split_report
from tcncf.data.split import SPLIT_SEED, chronological
from tcncf.data.splits import split_of

__all__ = ["question_division", "question_limits", "question_table"]


def question_division(data: Data, settings: Mapping[str, Any]) -> str:
    """How many interactions are for training, validation and test. `settings` are a run's, or {"split": NAME}."""
    return split_report.division(split_of(load(data), settings))


def question_limits(data: Data, settings: Mapping[str, Any]) -> list[str]:
    """What the test cannot reach, a sentence each."""
    return split_report.limits(split_of(load(data), settings))


def question_table(data: Data, settings: Mapping[str, Any]) -> pd.DataFrame:
    """Every interaction with its role, by user and then oldest first, as the question orders them."""
    source = load(data)
    table = pd.DataFrame(
        {
            "user": pd.Categorical.from_codes(source.user, source.users.ids),
            "item": pd.Categorical.from_codes(source.item, source.items.ids),
            "role": split_report.roles(split_of(source, settings)),
        }
    )
    if source.seconds is not None:
        table["time"] = source.seconds if source.period is None else pd.to_datetime(source.seconds, unit="s", utc=True)
    order = chronological(source, settings.get("split_seed", SPLIT_SEED.default))
    return table.iloc[order].reset_index(drop=True)
