"""What a data set holds."""

import numpy as np
import pandas as pd
import streamlit as st

from tcncf.charts import data as charts
from tcncf.data.dataset import Dataset
from tcncf.data.splits.split import Split
from tcncf.ui import widgets
from tcncf.ui.widgets import plain
from tcncf.workspace import datasets


def profile(data: Dataset) -> None:
    summary = datasets.summary(data)
    with st.container(horizontal=True):
        for name in ("users", "items", "interactions"):
            st.metric(name.capitalize(), f"{summary[name]:,}", border=True)
        st.metric(
            "Sparsity",
            f"{summary['sparsity']:.2%}",
            border=True,
            help="The share of user-item pairs with no interaction.",
        )
    notes = [f"Left out: {count:,} {reason}." for reason, count in data.dropped.items()] or ["Nothing was left out."]
    if data.name.startswith("synthetic"):
        notes.insert(0, "This data is generated, not real.")
    if data.name == "sample":
        notes.insert(
            0, "MovieLens ratings from GroupLens (Harper and Konstan 2015), for research and not for commercial use."
        )
    if data.seconds is None:
        notes.append("There are no timestamps, so the held-out items are chosen at random.")
    st.caption(plain(" ".join(notes)))

    left, right = st.columns(2, gap="large")
    with left:
        widgets.section("The long tail")
        widgets.chart(charts.long_tail(data.items, np.bincount(data.item)), "long-tail")
    if data.seconds is not None:
        with right:
            widgets.section("Activity over time")
            widgets.chart(charts.activity(data.seconds), "activity")
    left, right = st.columns(2, gap="large")
    with left:
        widgets.section("Attributes")
        columns = {f"{side.kind} {name}": (side, name) for side in (data.items, data.users) for name in side.attributes}
        if columns:
            side, name = columns[st.selectbox("Attribute", columns, help="What AIP can read besides interactions.")]
            widgets.chart(charts.attribute(side.table[name], side.kind), "attribute")
        else:
            st.caption("This data has none. Add a user or item table when you upload, and AIP will read it.")
    with right, widgets.errors_shown():
        widgets.section("One user's split")
        split = _split(data.key, data)
        help_ = "The last interaction is held out for the test, and the one before it for validation."
        user_id = st.text_input("User id", data.users.ids[split.first_tested], key=f"timeline_{data.key}", help=help_)
        widgets.chart(charts.timeline(steps_of(split, data.users.index_of(user_id.strip()))), "timeline")


def steps_of(split: Split, user: int) -> pd.DataFrame:
    data, items = split.data, split.everything.of(user)
    steps = pd.DataFrame({"title": data.items.titles[items], "role": split.roles(user)}, index=items)
    if data.seconds is not None:
        rows = slice(*split.everything.starts[user : user + 2])
        steps["seconds"] = pd.Series(data.seconds[rows], data.item[rows])
    return steps


@st.cache_resource(max_entries=2, show_spinner="Splitting")
def _split(key: str, _data: Dataset) -> Split:
    return Split(_data)
