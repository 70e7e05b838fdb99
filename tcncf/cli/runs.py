"""Looking after stored runs."""

from pathlib import Path
from typing import Annotated

import pandas as pd
from typer import Argument

from tcncf import api
from tcncf.cli.arguments import AsJson, RunId
from tcncf.cli.terminal import err, out, print_json, print_table
from tcncf.core import files
from tcncf.workspace import archive, store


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


def export_run(run: RunId, file: Annotated[Path, Argument(help="The zip file to write.")]) -> None:
    """Save a run, with its data set, as one file."""
    files.write(file, archive.export_run(store.open_run(run)))


def import_run(file: Annotated[Path, Argument(help="A file from `tcncf export`.")]) -> None:
    """Add an exported run to this workspace."""
    out.print(archive.import_run(file.read_bytes()).id)
