"""Lessons that look inside a network trained on the sample."""

import threading
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import streamlit as st

from tcncf.charts import lessons as charts
from tcncf.data import synthetic
from tcncf.data.attributes import tags
from tcncf.studies import results, statistics
from tcncf.ui import pickers, widgets
from tcncf.ui.data_import import recipe_controls
from tcncf.ui.widgets import IN_URL, plain

if TYPE_CHECKING:
    from tcncf.teaching.lessons import Trained

GENRES = ["Action", "Children", "Comedy", "Drama", "Horror", "Romance", "Sci-Fi", "Thriller"]
ERAS = ["before 1980", "1980-92", "1993-96", "1997-2002", "2003 on"]
MAX_REMEMBERED = 200

# Shared by all visitors. st.cache_resource would do, but cannot show progress from inside.
_trained: list["Trained"] = []
_experiments: dict[tuple[synthetic.Recipe, str], dict[str, tuple[list[float], np.ndarray]]] = {}
_training = threading.Lock()


def forward_pass() -> None:
    trained = _network()
    from tcncf.teaching import lessons

    row = st.container(horizontal=True)
    with row:
        data, user = trained.split.data, _choose_user(trained)
    popular = trained.split.train.most_popular[:300]
    films = dict(zip(data.items.titles[popular], popular.tolist(), strict=True))
    item = films[row.selectbox("Film", films, key="film", help="One of the 300 most rated.", **IN_URL)]
    traced = lessons.trace(trained, user, item)
    for name, (layers, term) in traced.items():
        st.markdown(f"**{name.upper()}** adds **{term:+.2f}** to the logit")
        widgets.chart(charts.layers(layers, widgets.ink()), f"layers-{name}")
    gmf, logit = traced["gmf"][0], sum(term for _, term in traced.values())
    with st.container(horizontal=True):
        st.metric(
            "Plain dot product",
            f"{gmf['product'].sum():+.2f}",
            border=True,
            help="What MF would make of GMF's embeddings.",
        )
        st.metric("Fused logit", f"{logit:+.2f}", border=True, help="The three channels' terms, added.")
        st.metric("Prediction", f"{1 / (1 + np.exp(-logit)):.0%}", border=True, help="The sigmoid of the logit.")


def autoencoder() -> None:
    trained = _network()
    train, items, user = trained.split.train, trained.split.data.items, _choose_user(trained)
    help_ = "Leave out this share of the user's films before encoding."
    hidden = st.slider("Hide some of the input", 0, 90, 0, 10, "%d%%", "hide", help_, **IN_URL)
    vector = train.matrix[[user]]
    vector.data[np.random.default_rng(0).permutation(vector.nnz)[: vector.nnz * hidden // 100]] = 0
    vector.eliminate_zeros()
    autoencoder: Any = trained.network.get_submodule("channels.aip.user_side.autoencoder")
    code, rebuilt = autoencoder.encode_and_decode(vector)
    order = train.most_popular[:400]
    state = np.select(
        [np.isin(order, vector.indices), np.isin(order, train.of(user))], ["given", "hidden"], "never chosen"
    )
    st.markdown(f"**The code** :gray[{len(code)} numbers that stand for {train.n_items:,}]")
    widgets.chart(charts.layers({"code": code}, widgets.ink()), "code")
    st.markdown("**The vector and its reconstruction**")
    widgets.chart(
        charts.reconstruction(pd.DataFrame({"title": items.titles[order], "state": state, "value": rebuilt[order]})),
        "reconstruction",
    )


def sampling() -> None:
    trained = _network()
    from tcncf.teaching import lessons

    user = _choose_user(trained)
    help_ = "Above 0 prefers items that GMF scores low; below 0, items that it scores high."
    tilt = st.slider("Tilt", -6.0, 6.0, 1.0, 0.5, "%g", "tilt", help_, **IN_URL)
    draws = lessons.draws(trained, user, tilt)
    widgets.chart(charts.draws(draws), "draws")
    random, titles = np.random.default_rng(0), trained.split.data.items.titles
    examples = {name: titles[random.choice(draws.index, 4, p=counts / counts.sum())] for name, counts in draws.items()}
    rows = pd.DataFrame(examples).add_prefix("Drawn by ")
    widgets.table(rows, column_config=dict.fromkeys(rows, st.column_config.TextColumn(width=200)))
    for study, plan in results.recorded_studies():
        tilts = {
            cell.run: cell.settings.get("tilt", 0)
            for cell in plan.cells
            if cell.settings.get("sampler") != "popularity"
        }
        if len(set(tilts.values())) > 2:
            table = results.load(study).table((10,), "sampled")
            st.markdown(f"**What the tilt does to accuracy** :gray[recorded on {plan.data_name}; a dot for each run]")
            widgets.chart(
                charts.accuracy_by_tilt(table.assign(tilt=table["run"].map(tilts)).dropna(subset="tilt"), tilt), "tilts"
            )


def embeddings() -> None:
    trained = _network()
    from tcncf.teaching import lessons

    items, shown = trained.split.data.items, trained.split.train.most_popular[:600]
    help_ = "GMF is told neither; the colours only help you read the map."
    row = st.container(horizontal=True)
    colour = row.segmented_control(
        "Colour by", ["Genre", "Era"], default="Genre", required=True, key="colour", help=help_, **IN_URL
    )
    help_ = "Look from the side on which the colours lie furthest apart, or the films themselves."
    view = row.segmented_control(
        "Spread out", ["Colours", "Films"], default="Colours", required=True, key="spread", help=help_, **IN_URL
    )
    if colour == "Era":
        names, groups = ERAS, np.array(ERAS)[np.digitize(items.table["year"].iloc[shown], [1980, 1993, 1997, 2003])]
    else:
        help_, default = "A film with several of these takes the first one's colour.", ["Children", "Horror", "Action"]
        genres = st.pills("Genres", GENRES, selection_mode="multi", default=default, key="genres", help=help_, **IN_URL)
        names, groups, listed = genres, np.full(len(shown), "other", object), tags(items.table["genres"].iloc[shown])
        for genre in reversed(genres):
            groups[listed.index[listed == genre]] = genre
    with st.spinner("Projecting"):
        places = lessons.item_map(trained, shown, groups if view == "Colours" else None)
    widgets.chart(charts.item_map(places, items.titles[shown], groups, names), "map")


def experiment() -> None:
    help_ = "The channel to add to NCF's two."
    title = st.segmented_control(
        "Channel", ["AIP", "Time"], default="AIP", required=True, key="channel", help=help_, **IN_URL
    )
    channel = title.lower()
    recipe = recipe_controls(synthetic.Recipe(history=6, attribute_signal=0.9))
    if (recipe, channel) not in _experiments:
        _wait_for_go_ahead()
        with widgets.progress_bar() as progress:
            progress("Starting", 0)
            from tcncf.teaching import lessons

            with _training:
                if len(_experiments) > MAX_REMEMBERED:
                    del _experiments[next(iter(_experiments))]
                if (recipe, channel) not in _experiments:
                    _experiments[recipe, channel] = lessons.with_and_without(
                        synthetic.generate(recipe), channel, progress
                    )
    found = _experiments[recipe, channel]
    gap = statistics.difference(statistics.Sample(found["with"][1][None]), statistics.Sample(found["without"][1][None]))
    with st.container(horizontal=True):
        for label, (_, hits) in found.items():
            st.metric(f"Test HR@10 {label} {title}", f"{hits.mean():.3f}", border=True)
        st.metric("Gap", f"{gap.difference:+.3f}", border=True, help="The difference between the two.")
    widgets.chart(
        charts.learning_curves({f"{label} {title}": curve for label, (curve, _) in found.items()}, channel), "gap"
    )
    st.caption(
        plain(f"Generated data, one seed. The gap's 95% interval over users is {gap.low:+.3f} to {gap.high:+.3f}.")
    )


def _network() -> "Trained":
    if not _trained:
        _wait_for_go_ahead()
        with widgets.progress_bar() as progress:
            progress("Training a network on the sample, once for all lessons", 0)
            from tcncf.teaching import lessons

            with _training:
                if not _trained:
                    _trained.append(lessons.train_watched(pickers.dataset("sample"), progress))
    return _trained[0]


def _wait_for_go_ahead() -> None:
    if st.session_state.get("halt"):
        st.info("Stopped.")
        st.button("Train again", icon=":material/play_arrow:")
        st.stop()


def _choose_user(trained: "Trained") -> int:
    users = trained.split.data.users
    return users.index_of(
        st.selectbox("User", users.ids, 3, key="who", help="A real person in the sample, by id.", width=200, **IN_URL)
    )
