"""Numbers to be read across a room. As HTML they take the page's text colour at once, and wrap rather than shrink."""

from html import escape

import numpy as np
import pandas as pd

from tcncf.charts.style import BLUE, RED, faded

# Opacity carries the value, so that zero fades into a light page and a dark one alike.
PALEST = 0.07
DEEPEST = 0.6

_STYLE = """<style>
.digits{display:flex;flex-wrap:wrap;gap:.6rem 1rem;font-size:1.1rem;font-variant-numeric:tabular-nums}
.digits table{flex:auto;border-collapse:separate;border-spacing:2px;text-align:center}
.digits caption{caption-side:top;text-align:left;font-weight:600;font-size:1rem;color:inherit;padding:0}
.digits th{font-weight:400;font-size:.95rem;opacity:.8;text-align:center}
.digits td,.digits .cells div{border-radius:4px;padding:.2rem .1rem;text-align:center}
.digits .layer{display:flex;flex-wrap:wrap;gap:0 .5rem;width:100%}
.digits .name{width:4rem;font-size:1rem;opacity:.8;padding-top:.25rem}
.digits .cells{flex:1 1 20rem;display:grid;grid-template-columns:repeat(8,1fr);gap:2px}
@media (max-width:640px){.digits{font-size:1rem}}
</style>"""


def matrix_html(tables: dict[str, pd.DataFrame]) -> str:
    """Tables by their captions, side by side where they fit. NaN is an empty cell."""
    parts = []
    for caption, table in tables.items():
        largest = table.fillna(0).to_numpy().max()
        header = "".join(f"<th>{escape(name)}</th>" for name in table.columns)
        rows = [f"<tr><th></th>{header}</tr>"]
        for name, values in table.iterrows():
            cells = "".join(_cell("td", value, largest, BLUE) for value in values)
            rows.append(f"<tr><th>{escape(str(name))}</th>{cells}</tr>")
        parts.append(f"<table><caption>{escape(caption)}</caption>{''.join(rows)}</table>")
    return f'{_STYLE}<div class="digits">{"".join(parts)}</div>'


def layers_html(layers: dict[str, np.ndarray]) -> str:
    """A block for each layer and a cell for each number: blue is negative and orange positive."""
    parts = []
    for name, values in layers.items():
        largest = np.abs(values).max()
        cells = "".join(_cell("div", value, largest, BLUE if value < 0 else RED) for value in values)
        parts.append(f'<div class="layer"><div class="name">{escape(name)}</div><div class="cells">{cells}</div></div>')
    return f'{_STYLE}<div class="digits">{"".join(parts)}</div>'


def _cell(tag: str, value: float, largest: float, colour: str) -> str:
    if np.isnan(value):
        return f"<{tag}></{tag}>"
    strength = abs(value) / largest if largest > 0 else 0
    background = faded(colour, round(float(PALEST + (DEEPEST - PALEST) * strength), 2))
    text = f"{value:z.2f}".replace("-", "−")
    return f'<{tag} style="background:{background}">{text}</{tag}>'
