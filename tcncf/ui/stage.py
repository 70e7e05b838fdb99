"""What moves while a run trains: the diagram, the curves and one user's list."""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from tcncf.api import Record
from tcncf.charts import curves
from tcncf.charts.diagram import network_html
from tcncf.core import registry
from tcncf.core.replay import Replay, Shares
from tcncf.ui import address
from tcncf.ui.moving_list import moving_list
from tcncf.ui.settings_form import Chosen
from tcncf.ui.widgets import holding, plain

CHART_HEIGHT = 230
CHANNEL_VIEWS: dict[str, curves.ChannelView] = {"Alone": "alone", "Muted": "muted", "Off": "off"}


def diagram(chosen: Chosen, shares: Shares | None) -> None:
    settings = chosen.settings
    if chosen.outline is None:
        summary = registry.get("model", settings.model).summary
        st.container(border=True).markdown(f"**{settings.model}**: {summary} It has no channels to draw.")
        return
    st.html(network_html(chosen.outline, shares))
    if shares is not None:
        common = ", ".join(
            f"{registry.title_of('channel', name)} {round(100 * share)}%" for name, share in shares.of_common.items()
        )
        help_ = (
            "Shares of the variance of scores, over 100 users and 100 items drawn by popularity. "
            "A channel that pulls against the others has a share below 0."
        )
        rest = f"The rest is the same for all users: {plain(common)}."
        st.caption(f"Each channel's share of the personal part of the score. {rest}", help=help_)


def data_remarks(chosen: Chosen) -> None:
    data, settings = chosen.data, chosen.settings
    for side in (data.users, data.items):
        if "aip" in settings.get("channels", ()) and not side.features.size:
            st.caption(f"This data has no {side.kind} attributes, so AIP uses the {side.kind}'s code alone.")
    if data.seconds is None and settings.split == "last":
        st.caption("This data has no timestamps, so the held-out items are chosen at random.")


def curves_and_list(
    record: Record, label: str, others: Mapping[str, Record], replay: Replay | None, slider_key: str | None
) -> int | None:
    """With a `slider_key`, the epochs can be replayed. Returns the epoch that is shown, if there is a replay."""
    kinds = curves.kinds_of(record)
    if not kinds:
        return None
    left, right = st.columns([11, 9], gap="medium")
    epoch = None
    with right:
        if replay is not None:
            epoch = _list(record, replay, slider_key)
        elif slider_key is None:
            st.caption("One user's list will appear here.")
    marked = epoch if slider_key else None
    has_channels = len(record.settings.get("channels", ())) > 1 and kinds[0] != "loss"
    with left:
        with st.container(horizontal=True, vertical_alignment="center", key="curve_heading"):
            st.markdown(f"**{curves.TITLES[kinds[0]]}** :gray[{_ranking_in_words(record)}]", width="stretch")
            view = _channel_view(bool(others)) if has_channels else "off"

        def draw(kind: str) -> None:
            lines = curves.lines_of(kind, record, label if others or not has_channels else "fused", others, view)
            options = curves.live_chart(lines, curves.last_epoch(record, others), marked)
            st.echarts_chart(options, height=CHART_HEIGHT, key=f"curve_{kind}", renderer="svg")
            st.html(curves.legend_html(lines, marked))

        draw(kinds[0])
        if has_channels:
            help_ = "**Alone**: one channel's term of the score. **Muted**: the score without that term."
            st.caption("Muting a channel is not retraining without it. **What if?** does that.", help=help_)
    if kinds[1:]:
        for kind, column in zip(kinds[1:], st.columns([11, 9], gap="medium"), strict=False):
            with column:
                st.markdown(f"**{curves.TITLES[kind]}**")
                draw(kind)
    return epoch


def _channel_view(has_overlay: bool) -> curves.ChannelView:
    """A new overlay puts the channels' curves away, since their range would flatten the difference between runs."""
    state = st.session_state
    if "curves" not in state:
        state["curves"] = address.read("curves", CHANNEL_VIEWS) or "Alone"
    elif state["had_overlay"] != has_overlay:
        state["curves"] = "Off" if has_overlay else "Alone"
    state["had_overlay"] = has_overlay
    chosen = state["curves"]
    address.write("curves", None if chosen == "Alone" else chosen)

    def picked(view: str) -> None:
        state["curves"] = view

    look: dict[str, Any] = {"label_visibility": "collapsed", "size": "small", "required": True}
    st.segmented_control("Each channel", CHANNEL_VIEWS, default=chosen, **look, **holding("curves", chosen, picked))
    return CHANNEL_VIEWS[chosen]


def _ranking_in_words(record: Record) -> str:
    if not record.settings.get("validation"):
        return "on training; nothing is held out for validation"
    return {"last": "among 101 items", "new-items": "among new items"}.get(record.settings.split, "among all items")


def _list(record: Record, replay: Replay, slider_key: str | None) -> int:
    """Returns the epoch that is shown."""
    epoch = max(replay.frames)
    with st.container(horizontal=True, vertical_alignment="center", key="list_heading"):
        place = _choose_user(replay)
        if slider_key and len(replay.frames) > 1:
            epoch = _choose_epoch(record, replay, slider_key)
        else:
            address.write("epoch", None)
            st.markdown(f":gray[after epoch {epoch}]" if epoch else ":gray[before training]")
    moving_list(replay, place, epoch)
    user = replay.users[place]
    latest = "; ".join(replay.titles.get(item, "") for item in user.latest)
    help_ = (
        f"This user has {user.count:,} items, such as: {plain(latest)}.\n\n"
        f"The {len(replay.users)} users were drawn at random before training, and are listed by how popular "
        "their held-out item is. Held-out items are those of validation, which the model does not learn from."
    )
    held_out = f", with {len(user.held_out)} held out" if user.held_out else ""
    st.caption(f"Their top 10 of {user.candidates:,} items{held_out}.", help=help_)
    return epoch


def _choose_user(replay: Replay) -> int:
    """Their place among those followed."""
    ids = [user.id for user in replay.users]
    usual = ids[_first_with_a_climb(replay)]
    chosen = st.selectbox(
        "User",
        ids,
        index=ids.index(address.read("user", ids) or usual),
        format_func="User {}".format,
        key=f"followed_{hash(tuple(ids))}",
        label_visibility="collapsed",
        width=130,
    )
    address.write("user", None if chosen == usual else chosen)
    return ids.index(chosen)


def _first_with_a_climb(replay: Replay) -> int:
    """A held-out item that chance put in the list before training has nothing to show."""
    untrained = replay.frames[0].lists if 0 in replay.frames else []
    return next((place for place, its in enumerate(untrained) if its.best_item not in its.top), 0)


def _choose_epoch(record: Record, replay: Replay, key: str) -> int:
    """At first the one whose model is kept."""
    kept = record.best_epoch if record.test and record.best_epoch in replay.frames else max(replay.frames)
    epochs = sorted(replay.frames)
    linked = int(address.read("epoch", epochs) or kept)
    chosen = st.select_slider("Replay", epochs, linked, "epoch {}".format, key=key, label_visibility="collapsed")
    address.write("epoch", None if chosen == kept else str(chosen))
    return chosen
