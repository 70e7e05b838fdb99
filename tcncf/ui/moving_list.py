"""One user's list, whose rows slide to their new places from one epoch to the next."""

import streamlit as st

from tcncf.charts.style import ORANGE
from tcncf.core.replay import Replay

_HTML = '<div class="rows" role="list"></div>'
_CSS = """
:host { --row: 1.42rem; }
.rows { position: relative; height: calc(11.3 * var(--row)); overflow: hidden; font-size: .9rem; }
.row {
    position: absolute; inset: 0 0 auto; height: var(--row); display: flex; align-items: center; gap: .5rem;
    padding-right: .4rem; border-radius: 6px; transform: translateY(calc(var(--place) * var(--row)));
    transition: transform .45s ease, opacity .45s ease;
    @starting-style { opacity: 0; transform: translateY(calc(10 * var(--row))); }
}
.rank { min-width: 1.6rem; padding-left: .3rem; text-align: right; opacity: .65; font-variant-numeric: tabular-nums; }
.title { flex: 1; overflow: hidden; white-space: nowrap; text-overflow: ellipsis; }
.tag { font-size: .78rem; white-space: nowrap; }
.held-out {
    background: color-mix(in srgb, var(--held-out) 30%, var(--st-background-color)); font-weight: 600; z-index: 1;
}
.held-out .rank { opacity: 1; }
@media (prefers-reduced-motion) { .row { transition: none; } }
"""
_SCRIPT = """
export default function ({ data, parentElement }) {
    const list = parentElement.querySelector(".rows");
    list.style.setProperty("--held-out", data.colour);
    const earlier = new Map([...list.children].map((row) => [row.dataset.item, row]));
    for (const { item, rank, title, place, tag } of data.rows) {
        let row = earlier.get(String(item));
        earlier.delete(String(item));
        if (!row) {
            row = document.createElement("div");
            row.innerHTML = '<span class="rank"></span><span class="title"></span><span class="tag"></span>';
            row.dataset.item = item;
            row.role = "listitem";
            list.append(row);
        }
        row.className = tag ? "row held-out" : "row";
        row.style.setProperty("--place", place);
        row.title = title;
        row.ariaPosInSet = Math.ceil(place) + 1;
        [rank, title, tag].forEach((text, column) => (row.children[column].textContent = text));
    }
    earlier.forEach((row) => row.remove());
}
"""
# In rows from the top: a held-out item that is not in the list waits here, a little apart.
PLACE_BELOW = 10.3


def moving_list(replay: Replay, place: int, epoch: int) -> None:
    """The list of the followed user at this place, after this epoch."""
    user, shown = replay.users[place], replay.frames[epoch].lists[place]

    def row(item: int, rank: int, height: float) -> dict[str, object]:
        tag = "held out" if item in user.held_out else ""
        if item == shown.best_item:
            tag += _climb(replay, place, epoch)
        return {"item": item, "rank": f"{rank:,}", "title": replay.titles.get(item, ""), "place": height, "tag": tag}

    rows = [row(item, above + 1, above) for above, item in enumerate(shown.top)]
    if shown.best_item is not None and shown.best_rank and shown.best_item not in shown.top:
        rows.append(row(shown.best_item, shown.best_rank, PLACE_BELOW))
    component = st.components.v2.component("moving_list", html=_HTML, css=_CSS, js=_SCRIPT)
    component(data={"rows": rows, "colour": ORANGE}, key="moving_list")


def _climb(replay: Replay, place: int, epoch: int) -> str:
    """How far it has come since before training."""
    if 0 not in replay.frames:
        return ""
    at_first, now = (replay.frames[moment].lists[place].best_rank for moment in (0, epoch))
    if not at_first or not now or at_first == now:
        return ""
    return f" {'▲' if now < at_first else '▼'} from {at_first:,}"
