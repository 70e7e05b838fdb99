import streamlit as st
from scipy.special import expit as sigmoid

from tcncf.api import teaching
from tcncf.charts.digits import layers_html
from tcncf.ui import address
from tcncf.ui.lessons.shared import choose_user, one_of, watched_network

OFFERED_FILMS = 300


def show() -> None:
    watched = watched_network()
    popular = watched.split.train.most_popular[:OFFERED_FILMS]
    films = dict(zip(watched.split.data.items.titles[popular], popular.tolist(), strict=True))
    with st.container(horizontal=True):
        user = choose_user(watched)
        film = st.selectbox(
            "Film", films, help=f"One of the {OFFERED_FILMS} most rated.", **address.kept("film", films)
        )
    passes = teaching.forward_pass.trace(watched, user, films[film])

    logit = sum(one.term for one in passes.values())
    with st.container(horizontal=True):
        for name, one in passes.items():
            st.metric(name.upper(), f"{one.term:+.2f}", help="What this channel adds to the logit.")
        st.metric("Logit", f"{logit:+.2f}", help="The three channels' terms, added.")
        st.metric("Prediction", f"{sigmoid(logit):.0%}", help="The sigmoid of the logit.")

    titles = [name.upper() for name in passes]
    inside = one_of("Look inside", titles, "inside", "Each layer's numbers for this user and film.").lower()
    layers = passes[inside].layers
    st.html(layers_html(layers))
    if inside == "gmf":
        st.caption(f"Plain MF would add up the products, to {layers['product'].sum():+.2f}.")
