"""Bringing data in by downloading MovieLens or generating some, and keeping it."""

from typing import Any

import streamlit as st

from tcncf import api
from tcncf.ui import widgets
from tcncf.ui.widgets import described

RECIPE_STEPS: dict[str, Any] = {"history": [4, 6, 10, 20, 40, 80], "noise": 0.1, "attribute_signal": 0.1, "drift": 0.1}


def download_form() -> None:
    st.caption("GroupLens does not allow these to be passed on, so they come from its own server.")
    for (name, edition), column in zip(api.EDITIONS.items(), st.columns(3, border=True), strict=True):
        column.markdown(f"**{edition.summary}** :gray[{edition.bytes / 1e6:.0f} MB]")
        if column.button("Download", key=name, icon=":material/download:"):
            with widgets.progress_bar() as progress:
                keep(api.load(name, progress=progress, quiet=True))
            st.rerun()


def recipe_controls(defaults: api.Recipe) -> api.Recipe:
    chosen = {}
    for (name, steps), column in zip(RECIPE_STEPS.items(), st.columns(4), strict=True):
        common: dict[str, Any] = (
            described(api.Recipe, name) | widgets.IN_URL | {"key": name, "value": getattr(defaults, name)}
        )
        if isinstance(steps, list):
            chosen[name] = column.select_slider(options=steps, **common)
        else:
            chosen[name] = column.slider(min_value=0.0, max_value=1.0, step=steps, format="%.1f", **common)
    return defaults.model_copy(update=chosen)


def generate_form() -> None:
    st.caption("Generated data, not real people: useful because you decide what the pattern is.")
    recipe = recipe_controls(api.Recipe())
    if st.button("Generate and save", type="primary", icon=":material/casino:"):
        keep(api.generate(recipe))
        st.rerun()


def keep(data: api.Dataset) -> None:
    """Store it. The Data page then shows it, with a message."""
    was_stored = api.is_stored(data)
    saved = api.save_data(data)
    st.session_state["shown_data"] = saved
    st.session_state["data_message"] = f"Already stored as {saved.name}." if was_stored else f"Saved {saved.name}."
