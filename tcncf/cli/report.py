"""Reading a study: comparing its arms, and writing its report, tables and figures."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tcncf import api
from tcncf.cli.arguments import AsJson
from tcncf.cli.settings import Plugins
from tcncf.cli.terminal import err, out, print_json, print_table, printable
from tcncf.core import exports, files
from tcncf.core.errors import UserError

PANEL = "Exports"
Report = Annotated[Path | None, Option(help="Write a self-contained HTML report to this file.", rich_help_panel=PANEL)]
Latex = Annotated[Path | None, Option(help="Write a table for a paper to this .tex file.", rich_help_panel=PANEL)]
Csv = Annotated[Path | None, Option(help="Write the table to this CSV file.", rich_help_panel=PANEL)]
Figures = Annotated[
    Path | None, Option(help="Write the figures, as PDF and SVG, to this folder.", rich_help_panel=PANEL)
]
Record = Annotated[Path | None, Option(help="Write the ranks and metrics to this folder.", rich_help_panel=PANEL)]


def report(
    study: Annotated[str, Argument(help="A study's id, a recorded study's folder, or ml-1m or sample.")],
    arm: Annotated[list[str] | None, Option(help="An arm to compare; all if none is given. May be repeated.")] = None,
    reference: Annotated[str | None, Option(help="The arm to measure against; ncf, or else the first.")] = None,
    metric: Annotated[str, Option(help="hr, ndcg, mrr, recall, precision, map, or a plug-in's.")] = "ndcg",
    k: Annotated[int, Option(help="The length of the list.")] = 10,
    ranking: Annotated[str | None, Option(help="sampled (the default for the next item) or full.")] = None,
    factors: Annotated[int | None, Option(help="One factor size, instead of the average over all.")] = None,
    report: Report = None,
    latex: Latex = None,
    csv: Csv = None,
    figures: Figures = None,
    record: Record = None,
    plugin: Plugins = None,
    as_json: AsJson = False,
) -> None:
    """Compare a study's arms, with intervals and verdicts, and export the comparison."""
    check_exports(report, latex, figures, record, csv)
    comparison = api.compare(study, arm, reference, metric, k, ranking, factors)
    write_exports(comparison, report, latex, figures, record, csv)
    notes = [*comparison.notes, *comparison.results.notes]
    if as_json:
        rows = json.loads(comparison.table.to_json(orient="records"))
        print_json(comparison.about() | {"arms": rows, "notes": notes})
        return
    out.print(printable(comparison.caption()))
    print_table(comparison.table.drop(columns="differs in", errors="ignore"))
    for note in notes:
        err.print(printable(note))


def print_leaderboard(found: api.Results) -> None:
    out.print(printable(found.caption))
    print_table(found.summary())
    for note in [found.choosing_note, *found.run_notes]:
        if note:
            out.print(printable(note))


def check_exports(
    report: Path | None = None,
    latex: Path | None = None,
    figures: Path | None = None,
    record: Path | None = None,
    csv: Path | None = None,
) -> None:
    """Before any work, refuse a place that `write_exports` could not write to."""
    for path in (report, latex, csv):
        if path:
            files.check_destination(path)
    if figures and figures.exists() and not figures.is_dir():
        raise UserError(f"{figures} is a file; --figures takes a folder.")
    if record:
        api.check_record_folder(record)


def write_exports(
    found: api.Comparison | api.Results,
    report: Path | None = None,
    latex: Path | None = None,
    figures: Path | None = None,
    record: Path | None = None,
    csv: Path | None = None,
) -> None:
    comparison = found if isinstance(found, api.Comparison) else api.compare(found)
    if record:
        api.record_study(comparison.results, record)
    if report:
        files.write(report, api.html_report(comparison))
    if latex:
        files.write(latex, api.latex_table(comparison))
    if csv:
        files.write(csv, exports.to_csv(comparison.labelled(comparison.table)))
    if figures:
        _write_figures(comparison, figures)


def _write_figures(comparison: api.Comparison, folder: Path) -> None:
    results, measure = comparison.results, comparison.measure
    arms = [comparison.reference, *comparison.others]
    size = max(comparison.sizes, default=None)
    drawn = {
        "by-factors": api.curves(results, "factors", measure.metric, measure.k, measure.protocol, arms),
        "by-k": api.curves(results, "k", measure.metric, measure.k, measure.protocol, arms, size),
    }
    if not comparison.differences.empty:
        drawn["differences"] = api.forest_plot(comparison)
    folder.mkdir(parents=True, exist_ok=True)
    for name, figure in drawn.items():
        for kind in api.VECTOR_KINDS:
            api.save_figure(figure, folder / f"{name}.{kind}")
