"""A comparison, and the study behind it, as one HTML file that needs no network."""

from html import escape

import pandas as pd
import plotly.graph_objects as go
import plotly.offline

from tcncf.charts import comparison as charts
from tcncf.studies import claims
from tcncf.studies.statistics import Comparison
from tcncf.studies.tables import as_html

_STYLE = """body{font:16px/1.5 system-ui,sans-serif;max-width:62rem;margin:2rem auto;padding:0 1rem;color:#1d2330}
h2{margin-top:2.5rem}table{border-collapse:collapse;display:block;overflow-x:auto;font-size:.9rem}
td,th{padding:.3rem .7rem;border-bottom:1px solid #dde;text-align:left;white-space:nowrap}
pre{white-space:pre-wrap;background:#f4f5f8;padding:.8rem;border-radius:8px}
.note{background:#fff6e0;padding:.6rem .8rem;border-radius:8px}"""


def html_report(comparison: Comparison, who_gains: tuple[str, str] | None = None) -> str:
    """`who_gains` is an arm and a way to divide the users."""
    results = comparison.results
    parts = [
        f"<h1>{escape(results.plan.name)}</h1>",
        _paragraph(f"Question: {results.question_in_words} Ranking is {comparison.measure.protocol}."),
        _paragraph(results.provenance),
        f"<pre>{escape(results.plan.command)}</pre>",
        *_notes(results.notes),
        *_differences(comparison),
        *(_who_gains(comparison, *who_gains) if who_gains else []),
        *_curves(comparison),
        "<h2>Leaderboard</h2>",
        as_html(results.leaderboard(comparison.measure.k, comparison.measure.protocol)),
        *_claims(comparison),
    ]
    return (
        f'<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">'
        f"<title>{escape(results.plan.name)}</title><style>{_STYLE}</style>"
        f"<script>{plotly.offline.get_plotlyjs()}</script>{''.join(parts)}</html>"
    )


def _differences(comparison: Comparison) -> list[str]:
    if comparison.differences.empty:
        return _notes(comparison.notes)
    return [
        f"<h2>Against {escape(comparison.reference)}</h2>",
        _paragraph(comparison.caption()),
        *_notes(comparison.notes),
        _forest(comparison.differences, comparison),
        _bullets(comparison.sentences),
        as_html(comparison.table),
    ]


def _who_gains(comparison: Comparison, arm: str, grouping: str) -> list[str]:
    rows = comparison.by_group(arm, grouping)
    if rows.empty:
        return []
    return [
        f"<h2>Who gains from {escape(arm)}, by {escape(grouping)}</h2>",
        _paragraph(comparison.caption(len(rows))),
        _forest(rows, comparison),
        as_html(rows.drop(columns="counts_seeds")),
    ]


def _curves(comparison: Comparison) -> list[str]:
    shown = comparison.results.only([comparison.reference, *comparison.others])
    size = max(comparison.sizes or shown.factor_sizes, default=None)
    at_one_size = shown if size is None else shown.only(shown.arms, [size])
    measures = comparison.measures
    return [
        "<h2>By factor size</h2><p>Bands run from the lowest seed to the highest.</p>",
        *(_chart(charts.by_factors(shown, measure)) for measure in measures),
        "<h2>By k</h2>" if size is None else f"<h2>By k, at {size} factors</h2>",
        *(_chart(charts.by_k(at_one_size, measure)) for measure in measures),
        "<h2>Trade-offs</h2>",
        *(_chart(charts.trade_off(shown, comparison.measure, cost)) for cost in shown.costs),
    ]


def _claims(comparison: Comparison) -> list[str]:
    results, protocol = comparison.results, comparison.measure.protocol
    tested = [claim for claim in claims.judge(results, protocol) if claim.verdict != claims.UNTESTED]
    if not tested:
        return []
    return [
        "<h2>The paper's claims</h2>",
        _paragraph(claims.caption(results, protocol)),
        *(f"<h3>{claim.statement}: {claim.verdict.lower()}</h3>{_bullets(claim.evidence)}" for claim in tested),
    ]


def _forest(rows: pd.DataFrame, comparison: Comparison) -> str:
    return _chart(charts.forest(rows, comparison.reference, comparison.measure))


def _chart(figure: go.Figure) -> str:
    figure.update_layout(template="plotly_white")
    return figure.to_html(full_html=False, include_plotlyjs=False, config={"displaylogo": False})


def _paragraph(text: str) -> str:
    return f"<p>{escape(text)}</p>"


def _notes(notes: list[str]) -> list[str]:
    return [f'<p class="note">{escape(note)}</p>' for note in notes]


def _bullets(lines: list[str]) -> str:
    return "<ul>" + "".join(f"<li>{escape(line)}</li>" for line in lines) + "</ul>"
