"""What a data set holds."""

import numpy as np
import pandas as pd
import streamlit as st

from tcncf import api
from tcncf.charts import data as charts
from tcncf.ui import widgets
from tcncf.ui.split_view import split_view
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
        split_view(data)


def facts(data: api.Dataset) -> None:
    """The same lines that the command line prints."""
    rows = [(f":gray[{label}]", plain(text)) for label, text in api.data_facts(data) if label != "Source"]
    st.table(pd.DataFrame(rows), border="horizontal", hide_index=True, hide_header=True)
