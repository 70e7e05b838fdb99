"""Running a study."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from tcncf import api
from tcncf.cli.arguments import AsJson, Items, Paper, Source, Test, Users, assignments, listed, load_source
from tcncf.cli.settings import Plugins, setting_options, settings_among
from tcncf.cli.terminal import err, options_of, print_json, print_table, progress_bars
from tcncf.core import files
from tcncf.core.errors import UserError
from tcncf.studies import estimate, results
from tcncf.studies import study as studies
from tcncf.workspace import datasets


@options_of(api.Reading, "Reading")
@setting_options("Settings for every run", skip={"model", "factors", "seed", "threads"})
def study(
    source: Source,
    models: Annotated[str, Option(help="Presets, joined by commas.")] = "ncf,ncf-ns,ncf-aip,tcncf",
    factors: Annotated[str, Option(help="Factor sizes, joined by commas.")] = "8,16",
    seeds: Annotated[int, Option(help="How many seeds, counted from 0.")] = 3,
    vary: Annotated[list[str] | None, Option(help="An ablation's axis, such as sampler=uniform,rank.")] = None,
    name: Annotated[str, Option(help="What the app calls the study.")] = "",
    scheduler: Annotated[str | None, Option(help="The address of a Dask scheduler to run on.")] = None,
    report: Annotated[Path | None, Option(help="Write a self-contained HTML report to this file.")] = None,
    record: Annotated[Path | None, Option(help="Write the ranks and metrics to this folder.")] = None,
    paper: Paper = False,
    users: Users = None,
    items: Items = None,
    test: Test = None,
    plugin: Plugins = None,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Train a grid of models, factor sizes and seeds. The same command again resumes it."""
    if not all(size.isdecimal() for size in listed(factors)):
        raise UserError(f"--factors takes whole numbers joined by commas, not {factors!r}.")
    data = load_source(source, users, items, options, test)
    datasets.save(data)
    axes = {key.replace("-", "_"): listed(values) for key, values in assignments(vary).items()}
    shared = settings_among(options) | ({"paper": True} if paper else {})
    plan = studies.plan(data, listed(models.lower()), [*map(int, listed(factors))], seeds, axes, name, **shared)
    left = sum(not studies.is_finished(cell) for cell in plan.cells)
    err.print(f"{len(plan.cells)} runs, {left} to do: about {estimate.seconds_left(plan) / 60:.1f} minutes here.")
    with progress_bars() as progress:
        found = api.run_study(studies.create(plan), scheduler, progress)
    described = [api.describe(studies.run_of(cell)) | {"arm": cell.arm} for cell in plan.cells]
    for run in described:
        if run["status"] != "finished":
            err.print(f"{run['name']}, seed {run['seed']}, {run['status']}. {run['message']}")
    if found.runs.empty:
        raise UserError("No run of the study finished.")
    if record:
        results.record(found, record)
    if report:
        from tcncf.charts.report import html_report

        files.write(report, html_report(found))
    print_json({"runs": described}) if as_json else print_table(found.leaderboard(10, "sampled"))
