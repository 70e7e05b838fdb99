import numpy as np
import pandas as pd
import streamlit as st

from tcncf.api import teaching
from tcncf.charts.digits import matrix_html
from tcncf.ui import address
from tcncf.ui.lessons.shared import one_of

lesson = teaching.neighbours
USERS = [f"User {letter}" for letter in lesson.USERS]


def show() -> None:
    with st.container(horizontal=True):
        help_ = "Compare users by the films they chose, or films by who chose them."
        basis = one_of("Neighbours", ["Users", "Items"], "basis", help_)
        help_ = "Implicit: any rating counts as a choice. Explicit: only 4 or 5 stars do."
        feedback = one_of("Feedback", ["Implicit", "Explicit"], "feedback", help_)
    stars = _edit_stars()
    chosen = lesson.choices(stars, is_explicit=feedback == "Explicit")
    if basis == "Users":
        names = lesson.USERS
        similarity, scores = lesson.by_users(chosen)
    else:
        names = lesson.FILMS
        similarity, scores = lesson.by_items(chosen)
    is_itself = np.eye(len(names), dtype=bool)
    tables = {
        "Similarity": pd.DataFrame(similarity, names, names).mask(is_itself),
        "Scores of unrated films": pd.DataFrame(scores, lesson.USERS, lesson.FILMS).mask(stars > 0),
    }
    st.html(matrix_html(tables))


def _edit_stars() -> np.ndarray:
    if "matrix" not in st.session_state:  # the editor keeps its edits on top of what it began with
        st.session_state["first_stars"] = _stars_in_address()
    table = pd.DataFrame(st.session_state["first_stars"], USERS, lesson.FILMS, float).replace(0, np.nan)
    column = st.column_config.NumberColumn(min_value=0, max_value=5, step=1, width=58)
    st.caption("Stars from 1 to 5. Double-click a cell to change it; 0 clears it.")
    edited = st.data_editor(
        table, key="matrix", column_config=dict.fromkeys(lesson.FILMS, column), placeholder="", disabled=["_index"]
    )
    stars = edited.fillna(0).to_numpy(int).clip(0, 5)
    is_changed = not np.array_equal(stars, lesson.STARS)
    address.write("ratings", "".join(map(str, stars.ravel())) if is_changed else None)
    return stars


def _stars_in_address() -> np.ndarray:
    """There they are a digit for each cell, row by row."""
    digits = st.query_params.get("ratings")
    if digits is None:
        return lesson.STARS
    if len(digits) != lesson.STARS.size or not set(digits) <= set("012345"):
        address.not_applied("ratings", digits, f"It should be {lesson.STARS.size} digits from 0 to 5.")
        return lesson.STARS
    return np.array(list(digits), int).reshape(lesson.STARS.shape)
