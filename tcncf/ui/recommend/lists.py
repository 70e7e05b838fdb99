"""A list on the page: its rows, why they are there, and its download."""

from collections.abc import Collection, Iterable, Sequence
from functools import partial
from html import escape
from typing import TYPE_CHECKING

import pandas as pd
import streamlit as st

from tcncf.charts import lists as charts
from tcncf.core import exports, registry
from tcncf.core.errors import worded
from tcncf.ui import widgets
from tcncf.ui.recommend import choices, controls
from tcncf.ui.widgets import plain

if TYPE_CHECKING:
    from tcncf.api.lists import Ranking, Recommender

EXPLAINED = 20
ROWS_WITHOUT_SCROLLING = 15
STYLE = """<style>
.ranked { list-style: none; margin: 0; padding: 0 !important; }
.ranked li { display: flex; gap: .8rem; align-items: baseline; margin: 0; padding: .4rem .5rem;
             border-bottom: 1px solid rgba(138, 143, 152, .25); }
.ranked li.held-out { background: rgba(230, 159, 0, .16); }
.ranked .place { min-width: 1.5rem; text-align: right; opacity: .65; }
.ranked .what { flex: 1; min-width: 0; overflow-wrap: anywhere; }
.ranked .figure { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums; }
.ranked small { display: block; font-size: .85rem; opacity: .7; }
[class*="st-key-matches_"] button { min-height: 1.9rem; text-align: left; }
</style>"""


def rows(
    ranking: Ranking,
    items: Sequence[int],
    remarks: Sequence[str] = (),
    asides: Sequence[str] = (),
    held_out: Collection[int] = (),
) -> None:
    """A remark goes under an item's title, and an aside under its score."""
    decimals = _decimals(ranking)
    lines = []
    for place, item in enumerate(items):
        title = escape(ranking.items.titles[item])
        if item in held_out:
            title = f"★ {title}"
        if item >= ranking.scorer.data.n_items:
            title += " <em>(new)</em>"
        remark = escape(remarks[place]) if remarks else ""
        aside = escape(asides[place]) if asides else ""
        lines.append(
            f'<li class="{"held-out" if item in held_out else ""}"><span class="place">{place + 1}</span>'
            f'<span class="what">{title}<small>{remark}</small></span>'
            f'<span class="figure">{ranking.scores[item]:,.{decimals}f}<small>{aside}</small></span></li>'
        )
    with st.container(height=620 if len(items) > ROWS_WITHOUT_SCROLLING else "content", border=False):
        st.html(f'<ol class="ranked">{"".join(lines)}</ol>')


def ranked_list(ranking: Ranking, k: int, chooser: str | None, held_out: Collection[int] = ()) -> Ranking:
    """Returns the ranking as shown, less the muted channels. Reasons begin "because `chooser` chose"."""
    notes(ranking.notes)
    shown = ranking.without(controls.muted(ranking))
    best = shown.best(k).tolist()
    if not best:
        st.info("No item is left to list. “Which items” can allow more.")
        return shown
    if held_out:
        st.info(held_out_sentence(shown, held_out, k), icon=":material/star:")
    remarks = []
    if chooser:
        for named in shown.because(best):
            titles = " · ".join(ranking.items.titles[named.index])
            remarks.append(f"because {chooser} chose {titles}" if titles else "")
    asides = [f"was {ranking.rank(item):,}" for item in best] if shown.muted else []
    rows(shown, best, remarks, asides, held_out)
    return shown


def held_out_sentence(ranking: Ranking, held_out: Collection[int], k: int) -> str:
    ranks = {item: rank for item in held_out if (rank := ranking.rank(item))}
    best = min(ranks, key=ranks.__getitem__)
    title = plain(ranking.items.titles[best])
    place = f"ranked **{ranks[best]:,}** of {ranking.is_offered.sum():,}"
    if len(ranks) > 1:
        listed = sum(1 for rank in ranks.values() if rank <= k)
        return f"The top {k} holds **{listed}** of {len(ranks):,} held-out items. The best, **{title}**, is {place}."
    sentence = f"The held-out item, **{title}**, is {place}."
    if (counted := ranking.rank_in_a_test(best)) > ranks[best]:
        sentence += f" Others have the same score, and a test puts it after them, at {counted:,}."
    return sentence


def notes(texts: Iterable[str]) -> None:
    for text in texts:
        st.warning(plain(worded(text, "app")), icon=":material/info:")


def why_these(ranking: Ranking, k: int, whom: str) -> None:
    best = ranking.best(min(k, EXPLAINED))
    if len(best) == 0:
        return
    widgets.section(
        "Why these",
        "“Popular with everyone” is as much of a score as follows the average user's scores. The rest is this "
        "person's own, and splits exactly by channel. Muting a channel lowers a score by just its part.",
    )
    parts = ranking.parts(best)
    titles = ranking.items.titles[best].tolist()
    channels = len(parts.columns) - 1
    if len(ranking.terms) == 1 or channels == 0:
        widgets.chart(charts.two_parts(parts, titles, whom), "two-parts")
        return
    left, right = st.columns(2, gap="large")
    with left:
        widgets.chart(charts.two_parts(parts, titles, whom), "two-parts")
    with right:
        widgets.chart(charts.channel_parts(parts, titles, whom), "channel-parts")


def lookup(recommender: Recommender, ranking: Ranking, whom: str) -> None:
    widgets.section("Look up any item", "Where it stands in this list, and why.")
    search, answer = st.columns(2, gap="large")
    with search:
        controls.item_search(recommender.items, "Item", "item", partial(choices.put, "item"))
    with answer:
        chosen = controls.items_in_address(recommender.items, "item") or ranking.best(1).tolist()
        if chosen:
            with st.container(border=True):
                _standing(ranking, chosen[0], whom)


def download(label: str, table: pd.DataFrame, ranking: Ranking, name: str) -> None:
    widgets.download(label, partial(as_csv, table, ranking), file_name(name, ranking))


def as_csv(table: pd.DataFrame, ranking: Ranking) -> bytes:
    """Where there are channels to mute, a column says which were."""
    if len(ranking.terms) > 1:
        table = table.assign(muted="+".join(ranking.muted) or "none")
    return exports.to_csv(table)


def file_name(name: str, ranking: Ranking) -> str:
    return f"{name}-without-{'-'.join(ranking.muted)}.csv" if ranking.muted else f"{name}.csv"


def _standing(ranking: Ranking, item: int, whom: str) -> None:
    title = f"**{plain(ranking.items.titles[item])}**"
    rank = ranking.rank(item)
    if rank is None:
        why = "is already in the history" if item in ranking.history else "is not among the items on offer"
        st.markdown(f"{title} {why}.")
        return
    st.markdown(f"{title} is ranked **{rank:,}** of {ranking.is_offered.sum():,}.")

    decimals = _decimals(ranking)
    parts = ranking.parts([item]).iloc[0]
    channels = parts.drop("popular")
    sentence = (
        f"Its score, {parts.sum():,.{decimals}f}, is {parts['popular']:,.{decimals}f} popular with everyone "
        f"and {channels.sum():,.{decimals}f} for {whom}"
    )
    if len(channels) > 1:
        each = [f"{registry.title_of('channel', name)} {part:+.{decimals}f}" for name, part in channels.items()]
        sentence += f" ({', '.join(each)})"
    st.markdown(plain(sentence + "."))

    (named,) = ranking.because([item])
    if named.empty:
        st.caption("No one item of the history stands out as the reason.")
    for reason, effect in named.items():
        st.caption(f"Without {plain(ranking.items.titles[reason])}, it would score about {effect:.{decimals}f} less.")


def _decimals(ranking: Ranking) -> int:
    """Models' scores differ in size: counts run to thousands, and EASE's stay under one."""
    largest = abs(ranking.scores[ranking.best(EXPLAINED)]).max(initial=0)
    if largest >= 100:
        return 0
    return 2 if largest >= 1 else 3
