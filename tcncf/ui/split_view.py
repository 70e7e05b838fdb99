"""Choosing a question, and seeing how it divides a data set."""

from typing import Any

import pandas as pd
import streamlit as st

from tcncf import api
from tcncf.charts import splits as charts
from tcncf.core import registry
from tcncf.core.registry import Component
from tcncf.core.settings import Setting, spelled
from tcncf.ui import address, widgets
from tcncf.ui.widgets import IN_URL, plain

# It only settles ties and draws, which changes nothing that this view is about.
NOT_OFFERED = "split_seed"


def split_view(data: api.Dataset) -> None:
    widgets.section(
        "Which question will you ask?",
        "A question decides what a model learns from and what it is tested on. Models change places between them.",
    )
    question = _choose_question(data)
    st.session_state["asked_question"] = question
    rows = api.question_table(data, question)
    st.markdown(plain(api.question_division(data, question)))

    left, right = st.columns([3, 2], gap="large")
    with left:
        if charts.is_cut_by_time(rows):
            st.markdown(f"**The split** :gray[{_where_the_past_ends(rows)}]")
            widgets.chart(charts.over_time(rows), "split")
        else:
            st.markdown("**The split** :gray[A few users, and their latest interactions]")
            widgets.chart(charts.latest_of_some_users(rows), "split")
        _limits(data, question)
        if st.button("Train on this question", icon=":material/play_arrow:"):
            go_to_train()
    with right:
        with widgets.errors_shown():
            _one_user(data, rows)
        _sittings(api.split_of(data, question))


def go_to_train() -> None:
    """With the question that was last shown."""
    question = st.session_state.get("asked_question", {})
    st.switch_page(widgets.page_path("train"), query_params={name: spelled(value) for name, value in question.items()})


def _choose_question(data: api.Dataset) -> dict[str, Any]:
    """The name of the split, and those of its settings that were changed."""
    offered = {split.title: split for split in _splits_for(data)}
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        help_ = "\n\n".join(f"**{plain(title)}**: {plain(split.summary)}" for title, split in offered.items())
        title = st.segmented_control(
            "Question",
            offered,
            default=next(iter(offered)),
            required=True,
            help=help_,
            wrap=True,
            **address.kept("question", offered),
        )
        split = offered[title]
        typed = {setting: _control(setting) for setting in split.settings if setting.name != NOT_OFFERED}
    st.markdown(f"#### {plain(split.summary)}", anchors=False)
    if data.in_test is not None:
        st.caption("This data came with a test file, which takes the place of the other questions.")
    question = {"split": split.name}
    for setting, value in typed.items():
        if value not in ("", setting.default):
            question[setting.name] = setting.parse(value)
    return question


def _splits_for(data: api.Dataset) -> list[Component]:
    splits = registry.components("split")
    if data.in_test is not None:
        return [splits["given"], splits["none"]]
    return [split for split in splits.values() if split.name != "given"]


def _control(setting: Setting) -> str | bool:
    # Not the setting's own name: while a widget is bound to that, it cannot be put in the link to Train.
    key = f"question_{setting.name}"
    common: dict[str, Any] = {"label": setting.title, "help": setting.help, "key": key, **IN_URL}
    if isinstance(setting.default, bool):
        return st.toggle(value=setting.default, **common)
    return st.text_input(placeholder=f"{spelled(setting.default)} (default)", width=170, **common).strip()


def _where_the_past_ends(rows: pd.DataFrame) -> str:
    end = rows.loc[rows["role"].isin(["train", "validation"]), "time"].max()
    if isinstance(end, pd.Timestamp):
        return f"The past ends on {end.day} {end:%B %Y}"
    return f"The past ends at {end:,.10g}"


def _limits(data: api.Dataset, question: dict[str, Any]) -> None:
    if api.split_of(data, question).final.test is None:
        return
    st.markdown("**What the test cannot reach**")
    sentences = api.question_limits(data, question) or ["Nothing: every user is tested, on all that is held out."]
    st.markdown("\n".join(f"- {plain(sentence)}" for sentence in sentences))


def _one_user(data: api.Dataset, rows: pd.DataFrame) -> None:
    tested = rows.loc[rows["role"] == "test", "user"]
    example = tested.iloc[0] if len(tested) else data.users.ids[0]
    typed = st.text_input(
        "**One user's part**",
        placeholder=f"User {example}; type another id",
        key="whose",
        help="Type a user's id. Point at a mark to read the item's title.",
        **IN_URL,
    )
    user = data.users.ids[data.users.index_of(typed.strip() or example)]
    steps = rows[rows["user"] == user]
    titles = data.items.titles[steps["item"].cat.codes]
    widgets.chart(charts.timeline(steps.assign(title=titles)), "timeline")


def _sittings(split: api.Split) -> None:
    groups = api.sittings(split)
    if groups is None:
        return
    help_ = (
        "How long after a user's previous item their test item came. "
        "Within one sitting, the next item is far easier to guess than what they will want on another day."
    )
    st.markdown("**The same sitting** :gray[The test item came]", help=help_)
    widgets.chart(charts.sittings(pd.Series(groups).value_counts(normalize=True, sort=False)), "sittings")
