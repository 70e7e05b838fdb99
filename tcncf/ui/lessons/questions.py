import streamlit as st

from tcncf import api
from tcncf.api import teaching
from tcncf.charts import lessons as charts
from tcncf.core import registry
from tcncf.ui import pickers, widgets
from tcncf.ui.lessons.shared import once, one_of

DATA = "shop"


def show() -> None:
    splits = {name: registry.get("split", name) for name in teaching.timeline.QUESTIONS}
    by_title = {split.title: split for split in splits.values()}
    title = one_of("Question", list(by_title), "question", "What the test asks of a model.")
    question = by_title[title]

    st.markdown(f"**{question.summary}** :gray[A made-up shop; a letter is a product]")
    rows = api.question_table(teaching.timeline.small_shop(), teaching.timeline.settings_of(question.name))
    cut = teaching.timeline.CUT_DAY if question.name == "future" else None
    widgets.chart(charts.small_timeline(rows, list(teaching.timeline.DAYS), cut), "small-timeline")

    data = pickers.dataset(DATA)
    st.markdown(f"**The leaderboard** :gray[Full NDCG@10 on a real shop's {len(data):,} purchases]")
    scores = once(
        "leaderboard",
        "Testing each model under each question",
        lambda progress: teaching.leaderboard.scores(data, teaching.timeline.QUESTIONS, progress),
    )
    titled = scores.rename(columns={name: split.title for name, split in splits.items()})
    widgets.chart(charts.changing_places(titled, stressed=title), "leaderboard")
    st.caption("Each model has its defaults. Compare down a column: each question has its own scale.")
