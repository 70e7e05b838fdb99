"""Lessons that need no training."""

import numpy as np
import pandas as pd
import streamlit as st

from tcncf.charts import lessons as charts
from tcncf.evaluation.measuring import Ranks, measure
from tcncf.studies import results
from tcncf.ui import widgets
from tcncf.ui.widgets import IN_URL

USERS = ["User A", "User B", "User C", "User D", "User E"]
FILMS = ["Alien", "Up", "Heat", "Cars", "Jaws", "Shrek"]
# A digit for each cell, row by row; 0 is no rating.
RATINGS = "504001405050050405010504400150"
HELD = [{1, 2, 3, 5}, {2, 3}, {2, 3, 4}, {1, 3, 4, 5}]


def neighbours() -> None:
    given = st.query_params.get("ratings", RATINGS)
    is_valid = len(given) == len(RATINGS) and set(given) <= set("012345")
    if "matrix" not in st.session_state:  # the editor keeps its edits on top of what it began with
        st.session_state["first_ratings"] = given if is_valid else RATINGS
    start = np.array(list(st.session_state["first_ratings"]), int).reshape(len(USERS), -1)
    with st.container(horizontal=True):
        help_ = "Compare users by the films they chose, or films by who chose them."
        basis = st.segmented_control(
            "Neighbours", ["Users", "Items"], default="Users", required=True, key="basis", help=help_, **IN_URL
        )
        help_ = "Implicit: any rating counts as a choice. Explicit: only 4 or 5 stars do."
        feedback = st.segmented_control(
            "Feedback",
            ["Implicit", "Explicit"],
            default="Implicit",
            required=True,
            key="feedback",
            help=help_,
            **IN_URL,
        )
    stars = st.column_config.NumberColumn(min_value=0, max_value=5, step=1, width=58)
    st.caption("Stars from 1 to 5. Double-click a cell to change it; 0 clears it.")
    table = pd.DataFrame(start, USERS, FILMS, float).replace(0, np.nan)
    edited = st.data_editor(
        table, key="matrix", column_config=dict.fromkeys(FILMS, stars), placeholder="", disabled=["_index"]
    )
    ratings = edited.fillna(0).to_numpy(int).clip(0, 5)
    if (text := "".join(map(str, ratings.ravel()))) != given:
        st.query_params["ratings"] = text
    chosen = ratings >= (1 if feedback == "Implicit" else 4)
    if not chosen.any():
        st.info("Give at least one rating that counts.")
        return
    with st.spinner("Loading the models"):
        from tcncf.teaching import lessons
    similarity, scores = lessons.neighbours(chosen, "user-knn" if basis == "Users" else "item-knn")
    names = USERS if basis == "Users" else FILMS
    left, right = st.columns(2)
    with left:
        st.markdown("**Similarity**")
        widgets.chart(
            charts.matrix(np.where(np.eye(len(names)), np.nan, similarity), names, names, widgets.ink()), "similarity"
        )
    with right:
        st.markdown("**Scores of unrated films**")
        widgets.chart(charts.matrix(np.where(ratings > 0, np.nan, scores), USERS, FILMS, widgets.ink()), "scores")


def dot_product() -> None:
    jaccard = np.array([[len(a & b) / len(a | b) for b in HELD] for a in HELD])
    left, right = st.columns([2, 1])
    angle = left.slider("Direction of user 4", -180, 180, -30, 5, "%d°", "angle", "Measured from user 1.", **IN_URL)
    has_depth = right.toggle(
        "Add a dimension", key="third", help="Find the best place for everyone in three dimensions.", **IN_URL
    )
    if has_depth:
        values, axes = np.linalg.eigh(jaccard)
        vectors = axes[:, -3:] * np.sqrt(values[-3:])
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    else:
        # User 2 lies between 1 and 3, which keeps the three's own order.
        turns = np.array([0, np.arccos(jaccard[0, 2]) * 0.7, np.arccos(jaccard[0, 2]), np.radians(angle)])
        vectors = np.column_stack([np.cos(turns), np.sin(turns)])
    cosines = vectors[:3] @ vectors[3]
    left, right = st.columns(2)
    with left:
        widgets.chart(charts.directions(vectors), "directions")
    with right:
        bars = pd.DataFrame(
            {"Jaccard (the truth)": jaccard[3, :3], "Dot product": cosines}, ["User 1", "User 2", "User 3"]
        )
        widgets.chart(charts.grouped_bars(bars, "Similarity to user 4"), "similarities")
    if not cosines[0] > cosines[2] > cosines[1]:
        st.warning("The order is wrong: user 4 should be nearest to 1, then 3, then 2.", icon=":material/close:")
    elif cosines.min() < 0:
        st.info("The order is right, but only with negative similarities, which Jaccard never has.")
    else:
        st.success("The order is right, and every similarity is positive.", icon=":material/check:")


def ranking_metrics() -> None:
    left, right = st.columns(2)
    rank = left.slider("Rank of the held-out item", 1, 20, 3, key="rank", help="Where the model put it.", **IN_URL)
    k = right.slider("k", 1, 20, 10, key="cutoff", help="The length of the list that the user sees.", **IN_URL)
    places = np.arange(1, 21)
    values = pd.DataFrame(
        {f"{name.upper()}@{k}": measure(name, Ranks.one_each(places), k) for name in ("hr", "ndcg")}, places
    )
    with st.container(horizontal=True):
        for name, value in [*values.loc[rank].items(), ("Reciprocal rank", measure("mrr", Ranks.one_each([rank]))[0])]:
            st.metric(name, f"{value:.3f}", border=True)
    widgets.chart(charts.metric_steps(values, rank), "metrics")
    for study, _ in results.recorded_studies()[:1]:
        found = results.load(study)
        tables = {protocol: found.table((k,), protocol) for protocol in results.PROTOCOLS}
        at_largest = found.runs["factors"].isna() | (found.runs["factors"] == found.factor_sizes[-1])
        means = pd.DataFrame(
            {protocol: table[at_largest].groupby("arm")["hr"].mean() for protocol, table in tables.items()}
        )
        st.markdown(
            f"**Sampled against full** :gray[recorded on {found.plan.data_name}, {found.factor_sizes[-1]} factors]"
        )
        widgets.chart(charts.reordering(means, k), "protocols")
