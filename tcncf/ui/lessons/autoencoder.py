import streamlit as st

from tcncf.api import teaching
from tcncf.charts import lessons as charts
from tcncf.charts.digits import layers_html
from tcncf.ui import address, widgets
from tcncf.ui.lessons.shared import choose_user, watched_network


def show() -> None:
    watched = watched_network()
    with st.container(horizontal=True, gap="medium"):
        user = choose_user(watched)
        percent = st.slider(
            "Hide some of the input",
            min_value=0,
            max_value=90,
            step=10,
            format="%d%%",
            help="Leave out this share of the user's films before encoding.",
            **address.kept("hide", range(91)),
        )
    code, films = teaching.autoencoder.reconstruct(watched, user, percent / 100)
    st.markdown("**The vector and its reconstruction** :gray[A dashed line is a group's mean]")
    widgets.chart(charts.reconstruction(films), "reconstruction")
    st.markdown(f"**The code** :gray[{len(code)} numbers that stand for {watched.split.train.n_items:,}]")
    st.html(layers_html({"code": code}))
