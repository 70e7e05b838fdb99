"""The `tcncf` command."""

import sys
from pathlib import Path
from typing import Annotated, Any

import pandas as pd
import typer
from typer import Argument, Option

from tcncf import api, exports, files
from tcncf.config import PRESETS, Settings
from tcncf.data.dataset import Dataset
from tcncf.data.interpret import Reading
from tcncf.errors import UserError
from tcncf.lab import archive, datasets, estimate, results, store
from tcncf.lab import study as studies
from tcncf.lab.store import Run
from tcncf.terminal import err, fields_of, options_of, out, print_json, print_table, printable, progress_bars

cli = typer.Typer(add_completion=False, help="Train three-channel neural collaborative filtering, and see what helps.")

Source = Annotated[str, Argument(help="sample, synthetic, ml-100k, ml-1m, ml-25m, stored data, or a path.")]
RunId = Annotated[str, Argument(help="A run's id, from `tcncf runs`.")]
Users = Annotated[Path | None, Option(help="A table of user attributes.", rich_help_panel="Reading")]
Items = Annotated[Path | None, Option(help="A table of item titles and attributes.", rich_help_panel="Reading")]
AsJson = Annotated[bool, Option("--json", help="Print one JSON document.")]
Paper = Annotated[bool, Option("--paper", help="Start from the paper's optimiser, batch and rate.")]


@cli.command()
def app(
    host: Annotated[str, Option(help="0.0.0.0 shares the app with your network.")] = "127.0.0.1",
    port: Annotated[int | None, Option(min=1, max=65535, help="By default, the first free one from 8501.")] = None,
    browser: Annotated[bool, Option(help="Open the app in a browser.")] = True,
    allow_host: Annotated[list[str] | None, Option(help="Another name by which visitors reach this machine.")] = None,
) -> None:
    """Start the app."""
    from tcncf.ui import server

    server.launch(host, port, browser, allow_host or [])


@cli.command()
@options_of(Reading, "Reading")
def data(source: Source, users: Users = None, items: Items = None, as_json: AsJson = False, **options: Any) -> None:
    """Read a data set, store it, and say what it holds."""
    loaded = _load(source, users, items, options)
    datasets.save(loaded)
    summary = datasets.summary(loaded)
    if as_json:
        return print_json(summary)
    out.print(
        "{name}: {users:,} users, {items:,} items, {interactions:,} interactions ({sparsity:.2%} sparse).".format(
            **summary
        )
    )
    for kind in ("user", "item"):
        out.print(printable(f"{kind.capitalize()} attributes: {', '.join(summary[f'{kind}_attributes']) or 'none'}."))
    if not summary["timestamps"]:
        out.print("No timestamps: the held-out items are chosen at random.")
    for reason, count in loaded.dropped.items():
        out.print(f"Left out: {count:,} {reason}.")
    return out.print(f"Stored with the key {loaded.key}.")


@cli.command()
@options_of(Reading, "Reading")
@options_of(Settings, "Settings (defaults follow the model and the data)", skip={"model"})
def train(
    source: Source,
    model: Annotated[str, Option(help=", ".join(PRESETS))] = "tcncf",
    paper: Paper = False,
    users: Users = None,
    items: Items = None,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Train one model and test it."""
    loaded = _load(source, users, items, options)
    with progress_bars() as progress:
        run = api.train(loaded, model.lower(), progress, paper=paper, **fields_of(Settings, options))
    _print_run(run, as_json)


@cli.command()
def resume(
    run: RunId,
    more_epochs: Annotated[int, Option(min=0, help="Train exactly this many more.")] = 0,
    as_json: AsJson = False,
) -> None:
    """Go on with a run from its last finished epoch."""
    with progress_bars() as progress:
        resumed = api.resume(run, more_epochs, progress)
    _print_run(resumed, as_json)


@cli.command()
def recommend(
    run: RunId,
    user: Annotated[str | None, Option(help="A user's id.")] = None,
    liked: Annotated[str | None, Option(help="For a new user: item ids joined by commas, oldest first.")] = None,
    attribute: Annotated[list[str] | None, Option(help="For a new user: NAME=VALUE. May be repeated.")] = None,
    everyone: Annotated[bool, Option("--all", help="Every user's list.")] = False,
    k: Annotated[int, Option("-k", help="The length of a list.")] = 10,
    csv: Annotated[Path | None, Option(help="Write the lists to this file.")] = None,
    as_json: AsJson = False,
) -> None:
    """List what a run recommends."""
    if everyone + (user is not None) + (liked is not None) != 1:
        raise UserError("Give one of --user, --liked and --all.")
    if everyone:
        with progress_bars() as progress:
            table = api.recommender(run).for_everyone(k, progress)
    else:
        table = api.recommend(run, user, None if liked is None else _listed(liked), k, _assignments(attribute))
    if csv:
        files.write(csv, exports.to_csv(table))
    if as_json:
        print_json({"items": table.to_dict("records")})
    elif not csv:
        print_table(table) if len(table) < 1000 else sys.stdout.buffer.write(exports.to_csv(table))


@cli.command()
@options_of(Reading, "Reading")
@options_of(Settings, "Settings for every run", skip={"model", "factors", "seed", "threads"})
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
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Train a grid of models, factor sizes and seeds. The same command again resumes it."""
    if not all(size.isdecimal() for size in _listed(factors)):
        raise UserError(f"--factors takes whole numbers joined by commas, not {factors!r}.")
    stored = datasets.save(_load(source, users, items, options))
    axes = {key.replace("-", "_"): _listed(values) for key, values in _assignments(vary).items()}
    shared = fields_of(Settings, options) | ({"paper": True} if paper else {})
    plan = studies.plan(stored, _listed(models.lower()), [*map(int, _listed(factors))], seeds, axes, name, **shared)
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


@cli.command()
def runs(as_json: AsJson = False) -> None:
    """List the stored runs."""
    sound, damaged = store.all_runs()
    described = [api.describe(run) for run, _ in sound]
    for _, reason in damaged:
        err.print(reason)
    if as_json:
        print_json({"runs": described, "damaged": [run.id for run, _ in damaged]})
    elif described:
        table = pd.DataFrame(described)[["run", "name", "data", "status", "epochs"]]
        print_table(
            table.assign(**{"sampled HR@10": [run["test"] and run["test"]["sampled"]["hr@10"] for run in described]})
        )
    else:
        out.print("No runs yet. Try: tcncf train sample")


@cli.command("export")
def export_run(run: RunId, file: Annotated[Path, Argument(help="The zip file to write.")]) -> None:
    """Save a run, with its data set, as one file."""
    files.write(file, archive.export_run(store.open_run(run)))


@cli.command("import")
def import_run(file: Annotated[Path, Argument(help="A file from `tcncf export`.")]) -> None:
    """Add an exported run to this workspace."""
    out.print(archive.import_run(file.read_bytes()).id)


def main() -> None:
    try:
        sys.exit(cli(sys.argv[1:] or ["--help"], prog_name="tcncf", standalone_mode=False))
    except UserError as error:
        message = str(error)
    except OSError as error:
        message = f"{error.strerror or error}{f': {error.filename}' if error.filename else ''}."
    except typer.TyperException as error:
        message = error.format_message()
    err.print(f"Error: {printable(message)}")
    sys.exit(2)


def _load(source: str, users: Path | None, items: Path | None, options: dict[str, Any]) -> Dataset:
    with progress_bars() as progress:
        return api.load(source, users, items, progress, **fields_of(Reading, options))


def _listed(text: str) -> list[str]:
    return [part.strip() for part in text.split(",") if part.strip()]


def _assignments(texts: list[str] | None) -> dict[str, str]:
    for text in texts or []:
        if "=" not in text:
            raise UserError(f"Expected NAME=VALUE, not {text!r}.")
    return {name.strip().lower(): value for name, _, value in (text.partition("=") for text in texts or [])}


def _print_run(run: Run, as_json: bool) -> None:
    record = run.record
    if as_json:
        return print_json(api.describe(run))
    out.print(f"Run {run.id}: {printable(record.name)}, {len(record.history)} epochs in {record.train_seconds:.1f} s.")
    rows = [
        {"test": kind}
        | {name: f"{means[name]:.4f} ± {means[f'{name}_margin']:.4f}" for name in ("hr@10", "ndcg@10", "mrr")}
        for kind, means in (record.test or {}).items()
    ]
    return print_table(pd.DataFrame(rows))
