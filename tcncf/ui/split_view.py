"""How a question divides a data set."""

import numpy as np
import pandas as pd
import streamlit as st

from tcncf import api
from tcncf.api import Dataset, Role, Split
from tcncf.charts import data as charts
from tcncf.ui import widgets


def split_view(data: Dataset) -> None:
    widgets.section("One user's split")
    split = api.split_of(data)
    assert split.test is not None
    help_ = "The last interaction is held out for the test, and the one before it for validation."
    user_id = st.text_input("User id", data.users.ids[split.test.users[0]], key=f"timeline_{data.key}", help=help_)
    widgets.chart(charts.timeline(steps_of(split, data.users.index_of(user_id.strip()))), "timeline")


def steps_of(split: Split, user: int) -> pd.DataFrame:
    """A row for each of a user's interactions, oldest first, indexed by item."""
    history = split.everything
    items = history.of(user)
    steps = pd.DataFrame({"title": split.data.items.titles[items], "role": Role.TRAIN.name.lower()}, index=items)
    for role, held_out in ((Role.VALIDATION, split.validation), (Role.TEST, split.test)):
        if held_out is not None:
            steps.loc[np.isin(items, held_out.of(user)), "role"] = role.name.lower()
    if history.seconds is not None:
        steps["seconds"] = history.seconds[history.starts[user] : history.starts[user + 1]]
    return steps
