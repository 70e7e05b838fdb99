"""What a data set holds."""

import numpy as np
import pandas as pd
import streamlit as st

from tcncf import api
from tcncf.charts import data as charts
from tcncf.data.splits.split import Split
from tcncf.ui import widgets
from tcncf.ui.widgets import plain


def profile(data: api.Dataset) -> None:
    with st.container(horizontal=True):
        for label, count in (("Users", len(data.users)), ("Items", len(data.items)), ("Interactions", len(data))):
            st.metric(label, f"{count:,}", border=True)
        help_ = "The share of user-item pairs with no interaction."
        st.metric("Sparsity", f"{data.sparsity:.2%}", border=True, help=help_)
    if remarks := " ".join([data.origin.credit, *api.data_notes(data, "app")]).strip():
        st.caption(plain(remarks))
    title = "How it was read, and what was left out" if data.dropped else "How it was read"
    with st.expander(title, icon=":material/fact_check:"):
        facts(data)

    left, right = st.columns(2, gap="large")
    with left:
        widgets.section("The long tail")
        widgets.chart(charts.long_tail(data.items, np.bincount(data.item)), "long-tail")
    if data.seconds is not None:
        with right:
            widgets.section("Activity over time")
            widgets.chart(charts.activity(data.seconds[~np.isnan(data.seconds)]), "activity")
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


def facts(data: api.Dataset) -> None:
    """The same lines that the command line prints."""
    rows = [(f":gray[{label}]", plain(text)) for label, text in api.data_facts(data) if label != "Source"]
    st.table(pd.DataFrame(rows), border="horizontal", hide_index=True, hide_header=True)


def steps_of(split: Split, user: int) -> pd.DataFrame:
    data, items = split.data, split.everything.of(user)
    steps = pd.DataFrame({"title": data.items.titles[items], "role": split.roles(user)}, index=items)
    if data.seconds is not None:
        rows = slice(*split.everything.starts[user : user + 2])
        steps["seconds"] = pd.Series(data.seconds[rows], data.item[rows])
    return steps


@st.cache_resource(max_entries=2, show_spinner="Splitting")
def _split(key: str, _data: api.Dataset) -> Split:
    return Split(_data)
