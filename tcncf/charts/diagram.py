"""The network as HTML: a column for each channel, read from the top. It takes the page's text colour."""

import math
from html import escape
from typing import TYPE_CHECKING

from tcncf.charts.style import channel_colour, faded

if TYPE_CHECKING:
    from tcncf.models.outline import Lane, Outline

_STYLE = """<style>
.net{font-size:.86rem;line-height:1.3;text-align:center;container-type:inline-size}
.net .pair,.net .fusion{border:1px solid rgba(128,128,128,.35);border-radius:10px;padding:.55rem}
.net .channels{display:grid;gap:0 .7rem;grid-auto-flow:column;grid-auto-columns:minmax(0,1fr)}
.net .lane{display:flex;flex-direction:column}
.net .channel{border-radius:10px;padding:.7rem .6rem;flex:1;display:flex;flex-direction:column;gap:.35rem}
.net .arrow{opacity:.5;padding:.1rem}
.net .name{font-weight:700;font-size:1rem}
.net .note{opacity:.75;font-size:.78rem}
.net .inputs{display:flex;gap:.3rem;min-height:3.6rem}
.net .inputs div{flex:1;align-content:center;border:1px dashed;border-radius:6px;padding:.25rem .15rem;font-size:.76rem}
.net .layer{margin:0 auto;border-radius:6px;padding:.22rem .5rem;min-width:fit-content;font-size:.8rem}
.net .count{margin-top:auto;padding-top:.2rem}
@container (max-width:38rem){
.net .channels{gap:0 .3rem}.net .channel{padding:.5rem .25rem}.net .purpose{display:none}
.net .inputs{flex-direction:column}.net .inputs div{min-height:3.6rem}.net .layer{padding:.2rem;font-size:.72rem}
}
</style>"""


def network_html(model: "Outline") -> str:
    widest = max((width for lane in model.lanes for _, width in lane.layers), default=1)
    lanes = "".join(_lane(lane, widest) for lane in model.lanes)
    return (
        f'{_STYLE}<div class="net"><div class="pair">One of <b>{model.users:,}</b> users and one of '
        f'<b>{model.items:,}</b> items</div><div class="channels">{lanes}</div>'
        '<div class="fusion"><b>Fusion</b>: one linear unit over the last layers, then a sigmoid'
        f'<div class="note">How likely this user is to choose this item · {model.parameters:,} parameters in all</div>'
        "</div></div>"
    )


def _lane(lane: "Lane", widest: int) -> str:
    colour = channel_colour(lane.name)
    inputs = "".join(
        f'<div style="border-color:{colour}">{escape(source)}<br><b>{width:,}</b></div>'
        for source, width in lane.inputs
    )
    layers = "".join(
        f'<div class="layer" style="width:{100 * math.sqrt(width / widest):.0f}%;background:{faded(colour, 0.38)}">'
        f"{escape(step)} <b>{width:,}</b></div>"
        for step, width in lane.layers
    )
    return (
        f'<div class="lane"><div class="arrow">↓</div><div class="channel" style="background:{faded(colour, 0.11)};'
        f'border-top:3px solid {colour}"><div class="name">{escape(lane.title)}</div>'
        f'<div class="note purpose">{escape(lane.summary)}</div>'
        f'<div class="inputs">{inputs}</div>{layers}<div class="note count">{lane.parameters:,} parameters</div>'
        '</div><div class="arrow">↓</div></div>'
    )
