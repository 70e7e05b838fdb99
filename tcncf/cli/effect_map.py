"""Running a column of the map, and showing the map."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from tcncf import api
from tcncf.cli.arguments import AsJson, Items, Test, Users, load_source
from tcncf.cli.report import PANEL, Csv, Record, check_exports
from tcncf.cli.settings import Plugins, setting_options, settings_among
from tcncf.cli.study import announce, sizes_in
from tcncf.cli.terminal import err, options_of, out, print_json, print_table, printable, progress_bars
from tcncf.core import exports, files
from tcncf.core.errors import UserError

Figure = Annotated[Path | None, Option(help="Draw the map in this .pdf or .svg file.", rich_help_panel=PANEL)]


@options_of(api.Reading, "Reading")
@setting_options("Settings for every run", skip={"model", "channels", "sampler", "factors", "seed", "threads"})
def effect_map(
    source: Annotated[str | None, Argument(help="The data to run a column for. Without it, show the map.")] = None,
    factors: Annotated[str, Option(help="Factor sizes, joined by commas.")] = "16",
    seeds: Annotated[int, Option(help="How many seeds, counted from 0.")] = 3,
    trials: Annotated[int, Option(help="Tune each arm on validation first, with this many trials.")] = 0,
    rivals: Annotated[bool, Option("--rivals", help="Also set our presets against the question's rivals.")] = False,
    name: Annotated[str, Option(help="What the app calls the study.")] = "",
    estimate: Annotated[bool, Option("--estimate", help="Say how long the column would take, and stop.")] = False,
    scheduler: Annotated[str | None, Option(help="The address of a Dask scheduler to run on.")] = None,
    figure: Figure = None,
    csv: Csv = None,
    record: Record = None,
    users: Users = None,
    items: Items = None,
    test: Test = None,
    plugin: Plugins = None,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Measure what each channel and sampler adds to ncf, on one data set under one question (--split)."""
    check_exports(record=record, csv=csv)
    if figure:
        api.check_figure_file(figure)
    settings = settings_among(options)
    if source is None:
        if settings or trials or rivals or record or estimate:
            raise UserError("Those options are for running a column; name its data, as in `tcncf map sample`.")
        _show([], figure, csv, as_json)
        return

    data = load_source(source, users, items, options, test)
    plan = api.plan_map(data, sizes_in(factors), seeds, trials, name, rivals, **settings)
    announce(plan, is_here=scheduler is None)
    if estimate:
        if as_json:
            print_json({"runs": len(plan.cells), "seconds": round(api.seconds_left(plan))})
        return
    with progress_bars() as progress:
        found = api.run_study(plan, scheduler, progress)
    if found.runs.empty:
        raise UserError(found.missing_note)
    if record:
        api.record_study(found, record)
    _show([found], figure, csv, as_json)


def _show(studies: list[api.Results], figure: Path | None, csv: Path | None, as_json: bool) -> None:
    table = api.map_table(*studies)
    if figure:
        api.save_figure(api.map_plot(*studies), figure)
    if csv:
        files.write(csv, exports.to_csv(table))
    if as_json:
        tables = {"cells": table, "winners": api.map_winners(*studies)}
        print_json({name: json.loads(rows.to_json(orient="records")) for name, rows in tables.items()})
        return
    if table.empty:
        out.print("The map has no column yet. Name some data to run one, as in `tcncf map sample`.")
        return
    out.print(api.MAP_CAPTION)
    for column in api.map_columns(*studies):
        out.print(printable(f"{column.data}: {column.results.question_in_words} ({column.source}; {column.budget})"))
        rows = api.map_table(column.results)
        print_table(rows[["part", "difference", "low", "high", "verdict", "why"]])
        if column.outcome:
            out.print(column.outcome.sentence)
        if column.results.missing_note:
            err.print(printable(column.results.missing_note))
