"""Choosing a user, an item, and what a list may hold."""

import random
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import streamlit as st

from tcncf import api
from tcncf.api import Finder, ListOptions, Run
from tcncf.core import registry
from tcncf.ui import address
from tcncf.ui.recommend import choices
from tcncf.ui.widgets import plain

if TYPE_CHECKING:
    from tcncf.api.lists import Ranking, Recommender

USUAL_LENGTH = 10
MAX_LENGTH = 100
MAX_PICKS = 200
SHOWN_MATCHES = 7
EXTREME_SHARE = 0.05
MAX_PASTED_LETTERS = 1_000_000


def length() -> int:
    lengths = [str(k) for k in range(1, MAX_LENGTH + 1)]
    asked = choices.among("k", lengths, f"A list here holds 1 to {MAX_LENGTH} items.")
    kept = choices.showing("k", int(asked[0]) if asked else USUAL_LENGTH, str)
    return int(st.number_input("k", 1, MAX_LENGTH, help="The length of a list.", width=130, **kept))


def offered() -> ListOptions:
    """Only the options that differ from the usual."""
    in_use = sum(1 for key in ("seen", "new", "among", "without") if choices.one(key))
    label = f"Which items ({in_use} set)" if in_use else "Which items"
    seen, new = choices.switch("seen"), choices.switch("new")
    among, without = choices.long_text("among"), choices.long_text("without")
    pasted: dict[str, Any] = {"placeholder": "An id or title on each line", "max_chars": MAX_PASTED_LETTERS}
    options: ListOptions = {}
    with st.popover(label, icon=":material/filter_list:", key="recommend_offered"):
        if st.toggle("Include seen", help="Also list what the user already has, for things bought again.", **seen):
            options["include_seen"] = True
        if st.toggle("Include new", help="Also list items that nobody has chosen yet.", **new):
            options["include_new"] = True
        if lines := _lines(st.text_area("Only among", help="Such as what is in stock.", **pasted, **among)):
            options["among"] = lines
        if lines := _lines(st.text_area("Without", help="Items that no list may hold.", **pasted, **without)):
            options["without"] = lines
    return options


def muted(ranking: Ranking) -> list[str]:
    channels = list(ranking.terms) if len(ranking.terms) > 1 else []
    asked = choices.among("mute", channels, "This run has no such channel to mute.")
    if not channels:
        return []
    return st.pills(
        "Mute",
        channels,
        selection_mode="multi",
        format_func=lambda name: plain(registry.title_of("channel", name)),
        help="Take a channel's part for this user out of every score, and see the list reorder. Nothing is retrained.",
        **choices.showing("mute", asked),
    )


def user(run: Run, recommender: Recommender) -> tuple[str | None, bool]:
    """The chosen user's id, or None while the box names nobody; and whether to show them as the test saw them."""
    test = recommender.split.test
    ids = recommender.data.users.ids
    first = ids[0 if test is None else test.users[0]]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.text_input(
            "User id or name",
            help="An id as it is written in the data, or words of a name in any order.",
            icon=":material/search:",
            width=220,
            **choices.showing("user", choices.one("user").strip() or first, _leaving_fresh),
        )
        _find_someone(run, recommender)
        before_test = False
        if test is not None:
            help_ = "Show the user as the test saw them. The items held out from them are then marked in the list."
            before_test = st.toggle("Evaluation view", help=help_, **choices.switch("evaluation"))
    if test is None:
        choices.among("evaluation", [], "This run was trained on everything, so it has no test.")

    finder = recommender.users
    if name not in recommender.split.source.users.ids and len(finder.exactly(name)) != 1:
        matches = finder.search(name)
        st.warning(f"No one user has the id or name “{plain(name)}”. Ids look like “{plain(first)}”.")
        _matches(finder, matches, "user", _choose_user)
        return None, before_test
    return ids[recommender.find_user(name).indices[0]], before_test


def item_search(
    finder: Finder,
    label: str,
    key: str,
    pick: Callable[[str], None],
    taken: Collection[int] = (),
    suggest: bool = False,
) -> None:
    """One box over the whole catalogue. With `suggest`, an empty box offers the most popular items."""
    box = f"recommend_{key}_search"
    help_ = "Words of a title in any order, whatever their case or accents; or an id."
    query = st.text_input(label, type="search", live=True, placeholder="Search the catalogue", help=help_, key=box)

    def picked(item_id: str) -> None:
        st.session_state[box] = ""
        pick(item_id)

    if query.strip():
        rows = finder.search(query)
        if len(rows) == 0:
            st.caption("No item has all of those words.")
    elif suggest:
        rows = np.argsort(-finder.counts, kind="stable")[: SHOWN_MATCHES + len(taken)]
        st.caption("Or start from the most popular:")
    else:
        return
    _matches(finder, rows[~np.isin(rows, list(taken))], key, picked, say_more=bool(query.strip()))


def picks(finder: Finder, label: str, key: str, suggest: bool = False) -> list[int]:
    """Items gathered one at a time, oldest first."""
    picked = items_in_address(finder, key)

    def add(item_id: str) -> None:
        choices.put(key, [*choices.several(key), item_id])

    def remove(item_id: str) -> None:
        choices.put(key, [other for other in choices.several(key) if other != item_id])

    if len(picked) < MAX_PICKS:
        item_search(finder, label, key, add, picked, suggest=suggest and not picked)
    else:
        st.caption(f"The limit is {MAX_PICKS} picks.")
    if picked:
        st.caption("Picked so far, with the latest last. Press one to take it out.")
        with st.container(horizontal=True, gap="xsmall"):
            for item in picked:
                title, item_id = plain(finder.side.titles[item]), finder.side.ids[item]
                st.button(title, f"{key}_remove_{item}", on_click=remove, args=(item_id,), icon=":material/close:")
    return picked


def items_in_address(finder: Finder, key: str) -> list[int]:
    ids = choices.among(key, finder.side.ids, "This run knows no item with that id.")
    return [finder.side.index_of(item_id) for item_id in ids]


def attributes(recommender: Recommender) -> dict[str, str]:
    """The address holds each as about=NAME=VALUE."""
    known = api.attribute_choices(recommender.data.users) if recommender.reads_attributes else {}
    given = {}
    for entry in choices.several("about"):
        name, _, value = entry.partition("=")
        if name in known and _is_allowed(value, known[name]):
            given[name] = value
        else:
            address.not_applied("about", entry, "This run reads no such attribute or value.")
    choices.put("about", [f"{name}={value}" for name, value in given.items()])

    def changed(name: str) -> None:
        now = given | {name: st.session_state[f"recommend_about_{name}"]}
        choices.put("about", [f"{name}={value}" for name, value in now.items() if value is not None])

    for name, values in known.items():
        key = f"recommend_about_{name}"
        common: dict[str, Any] = {"key": key, "on_change": changed, "args": (name,), "placeholder": "Optional"}
        common["help"] = "Users who share this count for more in your list."
        if values is None:
            st.session_state[key] = float(given[name]) if name in given else None
            st.number_input(plain(name.capitalize()), value=None, format="%g", **common)
        else:
            st.session_state[key] = given.get(name)
            st.selectbox(plain(name.capitalize()), values, index=None, **common)
    return given


def _choose_user(name: str) -> None:
    choices.put("user", _leaving_fresh(name))


def _leaving_fresh(name: str) -> str:
    """What one user has chosen since is not the next user's."""
    choices.put("fresh", None)
    return name


def _is_allowed(value: str, values: list[str] | None) -> bool:
    if values is None:
        return bool(np.isfinite(pd.to_numeric(value, errors="coerce")))
    return value in values


def _find_someone(run: Run, recommender: Recommender) -> None:
    def find() -> None:
        kind = st.session_state["recommend_kind"]
        st.session_state["recommend_kind"] = None
        if kind is not None:
            _choose_user(recommender.data.users.ids[random.choice(_pool(kind, run, recommender))])

    kinds = ["Random", "Heavy", "Light"]
    if recommender.split.test is not None and run.ranks_file.exists():
        kinds += ["Best served", "Worst served"]
    help_ = "Someone at random, or from the top or bottom 5% by activity or by their best held-out item's rank."
    st.pills("Or find someone", kinds, key="recommend_kind", on_change=find, help=help_, size="large", wrap=True)


def _pool(kind: str, run: Run, recommender: Recommender) -> np.ndarray:
    users = np.argsort(recommender.split.everything.counts, kind="stable")
    if kind == "Random":
        return users
    if kind in ("Best served", "Worst served"):
        users = run.ranks.query("full > 0").groupby("user")["full"].min().sort_values().index.to_numpy()
    count = max(1, round(EXTREME_SHARE * len(users)))
    return users[:count] if kind in ("Light", "Best served") else users[-count:]


def _matches(finder: Finder, rows: np.ndarray, key: str, pick: Callable[[str], None], say_more: bool = True) -> None:
    side = finder.side
    with st.container(gap=None, key=f"matches_{key}"):
        for row in rows[:SHOWN_MATCHES]:
            label = f"{plain(side.titles[row])} :gray[· {plain(side.ids[row])}]"
            st.button(
                label,
                f"{key}_match_{row}",
                on_click=pick,
                args=(side.ids[row],),
                type="tertiary",
                icon=":material/add:",
            )
    if say_more and len(rows) > SHOWN_MATCHES:
        st.caption(f"And {len(rows) - SHOWN_MATCHES:,} more; add a word to narrow them down.")


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]
