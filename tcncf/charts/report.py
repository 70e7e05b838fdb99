"""A study as one HTML file that needs no network."""

from html import escape

import pandas as pd
import plotly.graph_objects as go
import plotly.offline

from tcncf.charts import comparison
from tcncf.studies import claims, statistics
from tcncf.studies.results import Results
from tcncf.studies.statistics import Measure

_STYLE = """body{font:16px/1.5 system-ui,sans-serif;max-width:62rem;margin:2rem auto;padding:0 1rem;color:#1d2330}
h2{margin-top:2.5rem}table{border-collapse:collapse;display:block;overflow-x:auto;font-size:.9rem}
td,th{padding:.3rem .7rem;border-bottom:1px solid #dde;text-align:left;white-space:nowrap}
pre{white-space:pre-wrap;background:#f4f5f8;padding:.8rem;border-radius:8px}"""


def html_report(results: Results, k: int = 10, protocol: str = "sampled") -> str:
    plan, arms, sizes = results.plan, results.arms, results.common_sizes(results.arms)
    measures = [Measure(metric, k, protocol) for metric in ("hr", "ndcg")]
    at_k, over_k = results.table((k,), protocol), results.table(tuple(range(1, 51)), protocol)
    over_k = over_k[over_k["factors"].isna() | over_k["factors"].isin(sizes[-1:])]
    reference = results.default_reference
    differences = statistics.against(results, arms, reference, measures[1], sizes)
    parts = [
        f"<h1>{escape(plan.name)}</h1><p>{escape(results.provenance)} Ranking is {protocol}.</p>",
        f"<pre>{escape(plan.command)}</pre>",
        "<h2>By factor size</h2><p>Bands run from the lowest seed to the highest.</p>",
        *(_chart(comparison.by_factors(at_k, arms, measure)) for measure in measures),
        "<h2>By k, at the largest size</h2>",
        *(_chart(comparison.by_k(over_k, arms, measure)) for measure in measures),
        "<h2>Leaderboard</h2>",
        _table(results.leaderboard(k, protocol)),
        "<h2>Trade-offs</h2>",
        *(_chart(comparison.trade_off(at_k, arms, measures[1], cost)) for cost in comparison.COSTS),
    ]
    if len(differences):
        sentences = [statistics.sentence(row["name"], reference, row, measures[1]) for _, row in differences.iterrows()]
        parts += [
            f"<h2>Against {escape(reference)}</h2>",
            _chart(comparison.forest(differences, reference, measures[1])),
        ]
        parts += [_bullets(sentences), "" if differences["counts_seeds"].all() else f"<p>{statistics.ONE_SEED}</p>"]
    if tested := [claim for claim in claims.judge(results, protocol) if claim.verdict != claims.UNTESTED]:
        parts.append(f"<h2>The paper's claims</h2><p>{claims.OUR_READING}</p>")
        parts += [f"<h3>{claim.statement}: {claim.verdict.lower()}</h3>{_bullets(claim.evidence)}" for claim in tested]
    return (
        f'<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">'
        f"<title>{escape(plan.name)}</title><style>{_STYLE}</style>"
        f"<script>{plotly.offline.get_plotlyjs()}</script>{''.join(parts)}</html>"
    )


def _chart(figure: go.Figure) -> str:
    figure.update_layout(template="plotly_white")
    return figure.to_html(full_html=False, include_plotlyjs=False, config={"displaylogo": False})


def _table(table: pd.DataFrame) -> str:
    shown = table.assign(factors=table["factors"].astype("str"))
    return shown.to_html(index=False, border=0, na_rep="", float_format="{:.4f}".format)


def _bullets(lines: list[str]) -> str:
    return "<ul>" + "".join(f"<li>{escape(line)}</li>" for line in lines) + "</ul>"
