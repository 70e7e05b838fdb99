"""The network as HTML: a row for each channel, read from the left. It takes the page's text colour."""

import math
from html import escape

from tcncf.charts.style import channel_colour, faded
from tcncf.core.outline import Lane, Outline
from tcncf.core.replay import Shares

# In rem: the height of the widest layer, and of the band of a channel that has the whole share.
LAYER_HEIGHT = 1.9
BAND_HEIGHT = 2.6

_STYLE = """<style>
.net{container-type:inline-size;font-size:.82rem;line-height:1.2}
.net .flow{display:grid;grid-template-columns:5rem minmax(0,1fr) 9.4rem;align-items:stretch}
.net .end{border:1px solid rgba(128,128,128,.4);border-radius:10px;padding:.5rem;text-align:center;
  display:flex;flex-direction:column;justify-content:center;gap:.3rem}
.net .lanes{display:flex;flex-direction:column;gap:.3rem;justify-content:center}
.net .lane{display:flex;align-items:center}
.net .wire{width:.8rem;flex:none;border-top:2px solid var(--colour)}
.net .channel{flex:1;min-width:0;display:flex;align-items:center;gap:.6rem;padding:.3rem .6rem;min-height:3.5rem;
  box-sizing:border-box;border-radius:10px;background:var(--tint);border-left:4px solid var(--colour)}
.net .about{flex:1.25;min-width:0}
.net .name{font-weight:700;font-size:1.05rem;overflow-wrap:anywhere}
.net .note{opacity:.75;font-size:.78rem;font-weight:400}
.net .inputs{flex:1;min-width:0;display:flex;flex-direction:column;gap:.15rem}
.net .inputs div{border:1px dashed var(--colour);border-radius:5px;padding:.08rem .35rem;font-size:.78rem;
  display:flex;justify-content:space-between;gap:.3rem}
.net .layers{flex:1.05;display:flex;gap:.25rem;justify-content:center}
.net .layer{flex:1;max-width:6rem;text-align:center;font-size:.72rem;white-space:nowrap}
.net .slot{height:1.9rem;display:flex;align-items:center;justify-content:center}
.net .slot b{width:2.5rem;min-height:.95rem;border-radius:5px;background:var(--fill);font-size:.8rem;
  display:flex;align-items:center;justify-content:center}
.net .band{width:.8rem;flex:none;background:var(--colour);min-height:2px}
.net.measured .band{width:3.4rem;opacity:.8}
.net .share{width:3.5rem;flex:none;text-align:right}
.net .large{display:block;font-size:1.3rem;font-weight:700;font-variant-numeric:tabular-nums}
@container (max-width:46rem){.net .purpose{display:none}.net .about{flex:.7}.net.measured .band{width:2rem}
  .net .flow{grid-template-columns:4.2rem minmax(0,1fr) 7rem}}
@container (max-width:38rem){
  .net .flow{display:flex;flex-direction:column;gap:.4rem}.net .wire,.net:not(.measured) .band{display:none}
  .net .end{flex-flow:row wrap;align-items:baseline;gap:0 .4rem}.net .end br{display:none}
  .net .channel{flex-wrap:wrap;gap:.3rem .5rem}.net .about{flex:70%}
  .net .inputs,.net .layers{order:1;flex:1 1 45%}
  .net.measured .band{width:1.2rem}.net .end .large{display:inline}}
</style>"""


def network_html(model: Outline, shares: Shares | None = None) -> str:
    """With `shares`, the band that leaves each channel is as wide as its share of the personal part of the score."""
    widest = max((width for lane in model.lanes for _, width in lane.layers), default=1)
    lanes = "".join(_lane(lane, widest, shares) for lane in model.lanes)
    outcome = '<div class="note">How likely is this user to choose this item?</div>'
    if shares is not None:
        outcome = f'<div><span class="large">{_percent(shares.personal)}</span> of the score is personal</div>'
    return (
        f'{_STYLE}<div class="net{"" if shares is None else " measured"}"><div class="flow">'
        f'<div class="end"><div>One of <br><b>{model.users:,}</b> <br>users</div>'
        f"<div>and of <br><b>{model.items:,}</b> <br>items</div></div>"
        f'<div class="lanes">{lanes}</div>'
        '<div class="end"><div class="name">Fusion</div><div class="note">a weighted sum, then a sigmoid</div>'
        f'{outcome}<div class="note">{model.parameters:,} parameters</div></div></div></div>'
    )


def _lane(lane: Lane, widest: int, shares: Shares | None) -> str:
    colour = channel_colour(lane.name)
    share, band_height = "", 0.0
    if shares is not None and lane.name in shares.of_personal:
        share = f'<div class="share large">{_percent(shares.of_personal[lane.name])}</div>'
        band_height = BAND_HEIGHT * min(1.0, max(0.0, shares.of_personal[lane.name]))
    inputs = "".join(f"<div>{escape(source)} <b>{width:,}</b></div>" for source, width in lane.inputs)
    layers = "".join(
        f'<div class="layer"><div class="slot"><b style="height:{LAYER_HEIGHT * math.sqrt(width / widest):.2f}rem">'
        f"{width:,}</b></div>{escape(step)}</div>"
        for step, width in lane.layers
    )
    return (
        f'<div class="lane" style="--colour:{colour};--tint:{faded(colour, 0.11)};--fill:{faded(colour, 0.42)}">'
        '<div class="wire"></div><div class="channel"><div class="about">'
        f'<div class="name">{escape(lane.title)} <span class="note">{lane.parameters:,} parameters</span></div>'
        f'<div class="note purpose">{escape(lane.summary)}</div></div>'
        f'<div class="inputs">{inputs}</div><div class="layers">{layers}</div>{share}</div>'
        f'<div class="band" style="height:{band_height:.2f}rem"></div></div>'
    )


def _percent(share: float) -> str:
    return f"{round(100 * share)}%"
