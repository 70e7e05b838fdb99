"""What a data set holds."""

import numpy as np
import pandas as pd
import streamlit as st

from tcncf import api
from tcncf.charts import data as charts
from tcncf.ui import widgets
from tcncf.ui.split_view import split_view
from tcncf.ui.widgets import plain

# With its picker, as tall as the charts beside it.
ATTRIBUTE_HEIGHT = 230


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

    columns = st.columns(2 if data.seconds is None else 3, gap="large")
    with columns[0]:
        widgets.section("The long tail")
        widgets.chart(charts.long_tail(data.items, np.bincount(data.item)), "long-tail")
    if data.seconds is not None:
        with columns[1]:
            widgets.section("Activity over time")
            widgets.chart(charts.activity(data.seconds[~np.isnan(data.seconds)]), "activity")
    with columns[-1]:
        attributes(data)
    with st.container(border=True), widgets.errors_shown():
        split_view(data)


def attributes(data: api.Dataset) -> None:
    widgets.section("Attributes")
    columns = {f"{side.kind} {name}": (side, name) for side in (data.items, data.users) for name in side.attributes}
    if not columns:
        st.caption("This data has none. Add a user or item table when you upload, and AIP will read it.")
        return
    side, name = columns[st.selectbox("Attribute", columns, help="What AIP can read besides interactions.")]
    widgets.chart(charts.attribute(side.table[name], side.kind).update_layout(height=ATTRIBUTE_HEIGHT), "attribute")


def facts(data: api.Dataset) -> None:
    """The same lines that the command line prints."""
    rows = [(f":gray[{label}]", plain(text)) for label, text in api.data_facts(data) if label != "Source"]
    st.table(pd.DataFrame(rows), border="horizontal", hide_index=True, hide_header=True)
