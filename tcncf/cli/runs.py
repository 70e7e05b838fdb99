"""Looking after stored runs."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from tcncf import api
from tcncf.cli.arguments import AsJson, RunId
from tcncf.cli.settings import Plugins
from tcncf.cli.terminal import err, out, print_json, print_table, printable, progress_bars
from tcncf.core import console

_COLUMNS = ["run", "name", "data", "split", "status", "epochs", "full HR@10", "sampled HR@10"]
_WIDE_TERMINAL = 100


def runs(as_json: AsJson = False) -> None:
    """List the stored runs."""
    sound, damaged = api.all_runs()
    for _, reason in damaged:
        err.print(printable(reason))
    if as_json:
        print_json({"runs": [api.describe(run) for run, _ in sound], "damaged": [run.id for run, _ in damaged]})
    elif sound:
        table = api.RunList(run for run, _ in sound).table[_COLUMNS]
        if out.is_terminal and out.width < _WIDE_TERMINAL:
            table = table.drop(columns="epochs")
        print_table(table)
    else:
        out.print(f"No runs yet. Try: {console.program()} train sample")


def train_on_everything(run: RunId, plugin: Plugins = None, as_json: AsJson = False) -> None:
    """Train a run again for real use: the same settings and best number of epochs, with nothing held out."""
    with progress_bars() as progress:
        trained = api.train_on_everything(run, progress)
    if as_json:
        print_json(api.describe(trained))
    else:
        out.print(f"Run {trained.id}: {printable(trained.record.name)}. It has no test scores.")


def export_run(run: RunId, file: Annotated[Path, Argument(help="The zip file to write.")]) -> None:
    """Save a run, with its data set, as one file."""
    api.export_run(run, file)


def import_run(file: Annotated[Path, Argument(help="A file from `tcncf export`.")]) -> None:
    """Add an exported run to this workspace."""
    out.print(api.import_run(file).id)
