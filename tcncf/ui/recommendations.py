"""The parts of the Recommend page."""

import random
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import streamlit as st

from tcncf import api
from tcncf.charts import data as charts
from tcncf.core import exports, registry
from tcncf.data.attributes import common_tags, tags
from tcncf.data.dataset import Dataset
from tcncf.ui import pickers, widgets
from tcncf.ui.split_view import steps_of
from tcncf.ui.widgets import plain
from tcncf.workspace.store import Record, Run

if TYPE_CHECKING:
    from tcncf.recommendation.lists import Ranking, Recommender

KINDS = ("Random", "Heavy", "Light", "Best served", "Worst served")
EXPLAINED = 20
# Up to this many user-item pairs, everyone's lists take a few seconds and need no progress bar.
QUICK_PAIRS = 30_000_000
NARROW = {
    name: st.column_config.NumberColumn(width=55, format="%.2f" if name == "score" else "%d", pinned=name == "rank")
    for name in ("rank", "score", "was")
}


def choose_user(run: Run, recommender: "Recommender") -> str:
    ids, split = recommender.data.users.ids, recommender.split
    key = f"user_{recommender.split.source.key}"

    def find() -> None:
        kind, st.session_state["kind"] = st.session_state["kind"], None
        ranks = run.ranks.query("full > 0").sort_values("full")["user"].to_numpy()
        by_activity = np.argsort(split.everything.counts, kind="stable")
        order = {"Heavy": by_activity[::-1], "Light": by_activity, "Best served": ranks, "Worst served": ranks[::-1]}
        pool = order[kind][: max(1, len(ranks) // 20)] if kind in order else by_activity
        st.session_state[key] = ids[random.choice(pool)]

    st.session_state.setdefault(key, ids[split.test.users[0] if split.test else 0])
    user_id = st.text_input("User id", key=key, help="As it is written in the data.", width=150, **widgets.KEPT)
    help_ = "Someone at random, or from the top or bottom 5% by activity or by the rank of their held-out item."
    st.pills("Or find someone", KINDS, key="kind", on_change=find, help=help_, size="large", wrap=True)
    return user_id.strip()


def user_profile(recommender: "Recommender", user: int, ranking: "Ranking") -> None:
    data = recommender.data
    widgets.section("Who they are")
    facts = [
        f"{name}: {value:g}" if isinstance(value, float) else f"{name}: {value}"
        for name, value in data.users.attributes.iloc[user].dropna().items()
    ]
    st.caption(plain(" · ".join([f"{len(ranking.history):,} interactions", *facts])))
    for name in data.items.attributes.select_dtypes(exclude="number").columns[:1]:
        own = tags(data.items.table[name].iloc[ranking.history]).value_counts() / len(ranking.history)
        widgets.chart(charts.taste(own, _everyones_taste(recommender.split.source, name)), "taste")
    history = steps_of(recommender.split, user).loc[ranking.history[::-1]]
    widgets.table(history[["title", "role"]].set_axis(["History, latest first", "Part"], axis=1), height=250)


def ranked_list(recommender: "Recommender", ranking: "Ranking", k: int, held_out: int | None, key: str) -> "Ranking":
    """Returns the ranking as shown: without the channels that the user has muted."""
    muted = []
    if len(ranking.terms) > 1:
        help_ = "Take a channel's part out of every score, and see the list reorder. Nothing is retrained."
        muted = st.pills(
            "Mute",
            ranking.terms,
            selection_mode="multi",
            format_func=partial(registry.title_of, "channel"),
            key=f"mute_{key}",
            help=help_,
        )
    shown = ranking.without(muted)
    top = shown.top(k)
    if top.empty:
        st.info("This user already has every item.")
        return shown
    if held_out is not None:
        title, among = plain(ranking.items.titles[held_out]), len(ranking.items) - len(ranking.history)
        st.info(
            f"The held-out item, **{title}**, is ranked **{shown.rank(held_out):,}** of {among:,}.",
            icon=":material/star:",
        )
    rows = top.assign(title=top["title"].mask(top.index == held_out, "★ " + top["title"]))
    if muted:
        rows["was"] = [ranking.rank(item) for item in top.index]
    rows["nearest in the history"] = [
        ranking.items.titles[recommender.nearest(item, ranking.history, 1).index[0]] for item in top.index
    ]
    widgets.table(rows.drop(columns="id"), height="content" if k <= 15 else 560, column_config=NARROW)
    return shown


def reasons(recommender: "Recommender", ranking: "Ranking", k: int, key: str) -> None:
    top, items = ranking.top(min(k, EXPLAINED)), ranking.items
    if top.empty:
        return
    left, right = st.columns([3, 2], gap="large")
    with left:
        widgets.section("Why these", "The fusion is linear, so each score splits exactly into one part per channel.")
        widgets.chart(charts.channel_parts(ranking.parts(top.index), top["title"].tolist()), f"parts-{key}")
    with right:
        widgets.section("Look up any item")
        key = f"lookup_{key}_{recommender.split.source.key}"
        options, label = pickers.item_options(items, recommender.split.train.most_popular, key)
        item = st.selectbox(
            "Item",
            options,
            index=None,
            format_func=label,
            key=key,
            placeholder="The top recommendation",
            help="Type to search.",
        )
        item = int(top.index[0]) if item is None else item
        rank = ranking.rank(item)
        st.markdown(
            f"**{plain(items.titles[item])}** " + (f"is ranked **{rank:,}**." if rank else "is already in the history.")
        )
        nearest = recommender.nearest(item, ranking.history[ranking.history != item], 5)
        rows = pd.DataFrame({"Nearest in the history": items.titles[nearest.index], "Cosine": nearest.to_numpy(float)})
        widgets.table(rows, column_config={"Cosine": st.column_config.NumberColumn(format="%.2f", width=60)})


def list_downloads(recommender: "Recommender", ranking: "Ranking", user_id: str, k: int) -> None:
    own = ranking.top(k)
    own.insert(0, "user", user_id)
    with st.container(horizontal=True):
        widgets.download("This list", partial(exports.to_csv, own), "list.csv")
        if len(recommender.data.users) * len(recommender.data.items) <= QUICK_PAIRS:
            widgets.download("All users' lists", lambda: exports.to_csv(recommender.for_everyone(k)), "lists.csv")
        elif st.button("Make all users' lists", icon=":material/list:"):
            with widgets.progress_bar() as progress:
                lists = exports.to_csv(recommender.for_everyone(k, progress))
            widgets.download("All users' lists", lambda: lists, "lists.csv", type="primary")


def side_by_side(runs: list[tuple[Run, Record]], user_id: str, before_test: bool, k: int) -> None:
    rankings = {
        f"Run {n}: {record.name}": api.recommender(run).for_user(user_id, before_test)
        for n, (run, record) in enumerate(runs, 1)
    }
    tops = {name: ranking.top(k) for name, ranking in rankings.items()}
    first, split = next(iter(rankings.values())), api.recommender(runs[0][0]).split
    held_out = int(split.everything.of(split.data.users.index_of(user_id))[-1]) if before_test else None
    for (name, top), column in zip(tops.items(), st.columns(len(runs)), strict=True):
        with column:
            st.markdown(f"**{plain(name)}**")
            if held_out is not None and (rank := rankings[name].rank(held_out)):
                st.caption(f"Ranks the held-out item, {plain(first.items.titles[held_out])}, at **{rank:,}**.")
            rows = top[["rank", "title"]]
            if rankings[name] is not first:
                rows = rows.assign(**{"in run 1": [first.rank(item) for item in top.index]})
            widgets.table(rows, column_config=NARROW | {"title": st.column_config.TextColumn(width=190)})
    listed = list(dict.fromkeys(item for top in tops.values() for item in top.index[:EXPLAINED]))
    ranks = pd.DataFrame({name: [ranking.rank(item) for item in listed] for name, ranking in rankings.items()}, listed)
    widgets.section("How items move", "Blue lines are items that every run lists. Point at one for its title.")
    widgets.chart(charts.movement(ranks, dict(zip(listed, first.items.titles[listed], strict=True)), k), "movement")


def newcomer_form(recommender: "Recommender") -> tuple[list[str], dict[str, Any]]:
    data, key = recommender.data, f"liked_{recommender.split.source.key}"
    options, label = pickers.item_options(data.items, recommender.split.train.most_popular, key)
    help_ = "Type to search. The last one you pick counts as the most recent."
    liked = st.multiselect(
        "Items you like",
        options,
        format_func=label,
        key=key,
        max_selections=200,
        help=help_,
        select_all=False,
        **widgets.KEPT,
    )
    attributes: dict[str, Any] = {}
    for name, column in data.users.attributes.items():
        common: dict[str, Any] = {
            "label": plain(name).capitalize(),
            "placeholder": "Optional",
            "help": "AIP reads this, if it is on.",
        }
        if pd.api.types.is_numeric_dtype(column):
            attributes[name] = st.number_input(value=None, format="%g", **common)
        else:
            attributes[name] = st.selectbox(options=sorted(common_tags(column)), index=None, **common)
    return list(data.items.ids[liked]), {name: value for name, value in attributes.items() if value is not None}


@lru_cache(maxsize=3)
def _everyones_taste(data: Dataset, attribute: str) -> pd.Series:
    values = tags(data.items.table[attribute])
    return pd.Series(np.bincount(data.item)[values.index]).groupby(values.to_numpy()).sum() / len(data)
