import numpy as np
import pandas as pd
import streamlit as st

from tcncf.api import teaching
from tcncf.charts import lessons as charts
from tcncf.ui import widgets
from tcncf.ui.lessons.shared import choose_user, watched_network

EXAMPLES = 4


def show() -> None:
    watched = watched_network()
    with st.container(horizontal=True, gap="medium"):
        user = choose_user(watched)
        help_ = "Above 0 prefers items that GMF scores low; below 0, items that it scores high."
        tilt = st.slider("Tilt", -6.0, 6.0, value=1.0, step=0.5, format="%g", key="tilt", help=help_, **widgets.IN_URL)
    draws = teaching.sampling.draws(watched, user, tilt)
    widgets.chart(charts.draws(draws), "draws")

    random = np.random.default_rng(0)
    examples = {}
    for sampler, counts in draws.items():
        drawn = random.choice(draws.index, EXAMPLES, p=counts / counts.sum())
        examples[f"Drawn by {sampler}"] = watched.split.data.items.titles[drawn]
    widgets.table(pd.DataFrame(examples), column_config=dict.fromkeys(examples, st.column_config.TextColumn(width=170)))

    if recorded := teaching.recorded_tilts():
        st.markdown(f"**What the tilt does to accuracy** :gray[Recorded on {recorded.source}; a dot for each run]")
        widgets.chart(charts.accuracy_by_tilt(recorded.table, tilt), "tilts")
