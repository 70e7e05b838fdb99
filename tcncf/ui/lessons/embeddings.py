import streamlit as st

from tcncf.api import teaching
from tcncf.charts import lessons as charts
from tcncf.ui import address, widgets
from tcncf.ui.lessons.shared import one_of, watched_network

FIRST_GENRES = ["Children", "Horror", "Action"]


def show() -> None:
    watched = watched_network()
    lesson = teaching.embeddings
    films = lesson.shown_films(watched)
    last_epoch = len(watched.snapshots) - 1
    with st.container(horizontal=True, gap="medium"):
        help_ = "GMF is told neither; the colours only help you read the map."
        colour = one_of("Colour by", ["Genre", "Era"], "colour", help_)
        help_ = "Look from the side on which the colours lie furthest apart, or the films themselves."
        spread = one_of("Spread out", ["Colours", "Films"], "spread", help_)
        help_ = "0 is before any training. Play runs from there to this epoch."
        kept = address.kept("epoch", range(last_epoch + 1))
        epoch = st.slider("Epoch", 0, last_epoch, value=last_epoch, help=help_, **kept)
    if colour == "Era":
        names = lesson.ERAS
        groups = lesson.eras_of(watched, films)
    else:
        names = st.pills(
            "Genres",
            lesson.GENRES,
            selection_mode="multi",
            default=FIRST_GENRES,
            help="A film with several of these takes the first one's colour.",
            wrap=True,
            **address.kept("genres", lesson.GENRES),
        )
        groups = lesson.genres_of(watched, films, names)

    places = lesson.flat_map(watched, films, groups if spread == "Colours" else None)
    widgets.chart(charts.item_map(places, epoch, watched.split.data.items.titles[films], groups, names), "map")
    if names:
        alike, by_chance = lesson.likeness_of_neighbours(places[epoch], groups)
        st.markdown(
            f"At epoch {epoch}, the nearest film on this map has the same colour for **{alike:.0%}** "
            f"of the coloured films. Chance would give {by_chance:.0%}."
        )
