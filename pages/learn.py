import streamlit as st

from tcncf.core.paths import ASSETS
from tcncf.ui import widgets
from tcncf.ui.lessons import basics, trained

LESSONS = {
    "Neighbours": basics.neighbours,
    "Dot product": basics.dot_product,
    "Three channels": trained.forward_pass,
    "Autoencoder": trained.autoencoder,
    "Negatives": trained.sampling,
    "HR and NDCG": basics.ranking_metrics,
    "Embeddings": trained.embeddings,
    "When it helps": trained.experiment,
}

widgets.heading(
    "Learn", "Eight short lessons: move a control and see the idea. The address bar holds what you have set."
)
name = st.pills(
    "Lesson", LESSONS, default="Neighbours", required=True, key="lesson", label_visibility="collapsed", **widgets.IN_URL
)
lesson = LESSONS[name]
title, explanation, question = (ASSETS / "lessons" / f"{lesson.__name__}.md").read_text("utf-8").split("\n---\n")
words, picture = st.columns([2, 3], gap="large")
with words:
    widgets.section(f"{list(LESSONS).index(name) + 1}. {title}")
    st.markdown(explanation)
    st.info(f"**Try it.** {question.strip()}", icon=":material/lightbulb:")
with picture, st.container(border=True):
    lesson()
