import streamlit as st

from tcncf.core.paths import ASSETS
from tcncf.ui import address, widgets
from tcncf.ui.lessons import (
    autoencoder,
    dot_product,
    embeddings,
    experiment,
    forward_pass,
    neighbours,
    questions,
    ranking_metrics,
    sampling,
)

LESSONS = {
    "Neighbours": neighbours,
    "Dot product": dot_product,
    "Three channels": forward_pass,
    "Autoencoder": autoencoder,
    "Negatives": sampling,
    "HR and NDCG": ranking_metrics,
    "Embeddings": embeddings,
    "When it helps": experiment,
    "Which question": questions,
}

widgets.heading(
    "Learn", "Nine short lessons: move a control and see the idea. The address bar holds what you have set."
)
name = st.pills(
    "Lesson",
    LESSONS,
    default="Neighbours",
    required=True,
    label_visibility="collapsed",
    wrap=True,
    **address.kept("lesson", LESSONS),
)
lesson = LESSONS[name]
number = list(LESSONS).index(name) + 1
file_name = lesson.__name__.rpartition(".")[2]
title, explanation, question, answer = (ASSETS / "lessons" / f"{file_name}.md").read_text("utf-8").split("\n---\n")

words, picture = st.columns([2, 3], gap="large")
with words:
    widgets.section(f"{number}. {title}")
    st.markdown(explanation)
    st.info(f"**Try it.** {question}", icon=":material/lightbulb:")
    # A key for each lesson, so that the next one's answer starts closed.
    with st.expander("The answer", key=f"answer_{number}"):
        st.markdown(answer)
with picture, st.container(border=True):
    lesson.show()
