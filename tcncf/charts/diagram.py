"""The network as HTML: a column for each channel, read from the top. It takes the page's text colour."""

import math

from tcncf.charts.style import CHANNEL_COLOURS, faded
from tcncf.core.config import CHANNELS, Channel, Settings
from tcncf.data.dataset import Size
from tcncf.models import layout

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


def network_html(settings: Settings, size: Size) -> str:
    shapes = layout.layouts(settings, size)
    widest = max(width for shape in shapes.values() for width in shape.widths)
    lanes = "".join(_lane(name, shape, widest, settings, size) for name, shape in shapes.items())
    joined = sum(shape.widths[-1] for shape in shapes.values())
    total = sum(shape.parameters for shape in shapes.values())
    return (
        f'{_STYLE}<div class="net"><div class="pair">One of <b>{size.users:,}</b> users and one of '
        f'<b>{size.items:,}</b> items</div><div class="channels">{lanes}</div>'
        f'<div class="fusion"><b>Fusion</b>: {joined} values → 1 → sigmoid'
        f'<div class="note">How likely this user is to choose this item · {total:,} parameters in all</div></div></div>'
    )


def _lane(name: Channel, shape: layout.Layout, widest: int, settings: Settings, size: Size) -> str:
    colour, (title, purpose) = CHANNEL_COLOURS[name], CHANNELS[name]
    sources = ["user embedding", "item embedding"]
    steps = ["joined"] + ["ReLU"] * settings.depth
    if name == "gmf":
        steps = ["product, sigmoid" if settings.gmf_output == "sigmoid" else "product"]
        sources = [f"MLP's {source}" for source in sources] if layout.shares_embeddings(settings) else sources
    elif name == "time":
        sources, steps = [f"last {layout.TIME_WINDOW} items", "item embedding"], ["sums", "ReLU", "product"]
    elif name == "aip":
        sources = [
            f"{kind} "
            + " + ".join(["code"] * settings.autoencoders + ["attributes"] * (settings.attributes and count > 0))
            for kind, count in (("user", size.user_features), ("item", size.item_features))
        ]
    inputs = "".join(
        f'<div style="border-color:{colour}">{source}<br><b>{width}</b></div>'
        for source, width in zip(sources, shape.inputs, strict=True)
    )
    layers = "".join(
        f'<div class="layer" style="width:{100 * math.sqrt(width / widest):.0f}%;background:{faded(colour, 0.38)}">'
        f"{step} <b>{width}</b></div>"
        for step, width in zip(steps, shape.widths, strict=True)
    )
    return (
        f'<div class="lane"><div class="arrow">↓</div><div class="channel" style="background:{faded(colour, 0.11)};'
        f'border-top:3px solid {colour}"><div class="name">{title}</div><div class="note purpose">{purpose}</div>'
        f'<div class="inputs">{inputs}</div>{layers}<div class="note count">{shape.parameters:,} parameters</div>'
        '</div><div class="arrow">↓</div></div>'
    )
