import pandas as pd
import streamlit as st

from tcncf.api import teaching
from tcncf.charts import lessons as charts
from tcncf.ui import address, widgets

lesson = teaching.dot_product


def show() -> None:
    left, right = st.columns([3, 2], vertical_alignment="center")
    help_ = "Find the best place for everyone in three dimensions, user 4 included."
    has_depth = right.toggle("Add a dimension", key="third", help=help_, **widgets.IN_URL)
    with left:
        degrees = st.slider(
            "Direction of user 4",
            min_value=-180,
            max_value=180,
            value=-30,
            step=5,
            format="%d°",
            help="Measured from user 1, on the plane. With a dimension added, the best direction is found for you.",
            disabled=has_depth,
            **address.kept("angle", range(-180, 181)),
        )
    vectors = lesson.in_space() if has_depth else lesson.on_a_plane(degrees)
    similarities = lesson.similarities_to_fourth(vectors)

    left, right = st.columns(2)
    with left:
        widgets.chart(charts.directions(vectors), "directions")
    with right:
        columns = {"Jaccard (the truth)": lesson.JACCARD[3, :3], "Dot product": similarities}
        bars = pd.DataFrame(columns, ["User 1", "User 2", "User 3"])
        widgets.chart(charts.grouped_bars(bars, "Similarity to user 4"), "similarities")
    if not lesson.is_in_true_order(similarities):
        st.warning("The order is wrong: user 4 should be nearest to 1, then 3, then 2.", icon=":material/close:")
    elif similarities.min() < 0:
        st.info("The order is right, but only with negative similarities, which Jaccard never has.")
    else:
        st.success("The order is right, and every similarity is positive.", icon=":material/check:")
