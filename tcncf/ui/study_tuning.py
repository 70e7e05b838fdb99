"""A tuned study's trials, and the settings that they chose."""

import pandas as pd
import streamlit as st

from tcncf.api import Plan, Search
from tcncf.charts import tuning
from tcncf.core.errors import worded
from tcncf.ui import address, widgets
from tcncf.ui.widgets import plain


def show_tuning(plan: Plan) -> None:
    if not plan.searches:
        st.info("Nothing in this study is tuned. In **New study**, give it some **Trials**.", icon=":material/tune:")
        return
    st.caption(
        f"Each arm gets {plan.trials} trials, judged on validation alone, and the first is its defaults. The best is "
        "trained again with the validation data, for each seed, and tested once."
    )
    chosen = plan.chosen_table
    if not chosen.empty:
        _table(chosen, plan)
        widgets.downloads(chosen, "chosen-settings")
    searches = {_label(search): search for search in plan.searches}
    help_ = "Each arm is tuned once at each factor size."
    label = st.selectbox("Trials of", searches, help=help_, width=360, **address.kept("trials_of", searches))
    _trials(searches[label].so_far(), plan)


def _trials(search: Search, plan: Plan) -> None:
    if not search.trials:
        st.info("Its first trial has not ended yet.", icon=":material/hourglass_top:")
        return
    table = search.table
    if "epochs" in search.settings:
        curves = {trial.number: trial.curve for trial in search.trials}
        widgets.chart(tuning.trial_curves(table, curves), "trials")
    _table(table.drop(columns=["arm", "factors"]), plan)
    for trial in search.trials:
        if trial.state == "failed":
            st.caption(plain(f"Trial {trial.number} failed. {worded(trial.message, 'app')}"))
    widgets.downloads(table, "trials")


def _table(rows: pd.DataFrame, plan: Plan) -> None:
    spaced = {name: name.replace("_", " ") for name in plan.tuned_names}
    rows = rows.rename(columns=spaced)
    numbers = [name for name in rows.select_dtypes(float) if name in spaced.values()]
    formats = {name: st.column_config.NumberColumn(format="%g") for name in numbers}
    widgets.table(rows, column_config=formats | {"seconds": st.column_config.NumberColumn(format="%.1f")})


def _label(search: Search) -> str:
    return search.arm if search.factors is None else f"{search.arm}, {search.factors} factors"
