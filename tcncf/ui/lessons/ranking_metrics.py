import streamlit as st

from tcncf.api import teaching
from tcncf.charts import lessons as charts
from tcncf.ui import address, widgets

lesson = teaching.ranking_metrics


def show() -> None:
    ranks = range(1, lesson.LAST_RANK + 1)
    left, right = st.columns(2)
    with left:
        help_ = "Where the model put it."
        rank = st.slider("Rank of the held-out item", 1, ranks[-1], value=3, help=help_, **address.kept("rank", ranks))
    with right:
        help_ = "The length of the list that the user sees."
        k = st.slider("k", 1, ranks[-1], value=10, help=help_, **address.kept("cutoff", ranks))
    values = lesson.by_rank(k)
    with st.container(horizontal=True):
        for name, value in values.loc[rank].items():
            st.metric(str(name), f"{value:.3f}", border=True)
    widgets.chart(charts.metric_steps(values.iloc[:, :2], rank), "metrics")

    if recorded := teaching.recorded_protocols(k):
        st.markdown(f"**Sampled against full** :gray[HR@{k}, recorded on {recorded.source}]")
        widgets.chart(charts.changing_places(recorded.table.rename(columns=str.capitalize)), "protocols")
