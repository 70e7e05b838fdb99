"""Listing a run's recommendations."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from tcncf import api
from tcncf.cli.arguments import AsJson, RunId, assignments, listed
from tcncf.cli.settings import Plugins
from tcncf.cli.terminal import print_json, print_table, progress_bars
from tcncf.core import exports, files
from tcncf.core.errors import UserError


def recommend(
    run: RunId,
    user: Annotated[str | None, Option(help="A user's id.")] = None,
    liked: Annotated[str | None, Option(help="For a new user: item ids joined by commas, oldest first.")] = None,
    attribute: Annotated[list[str] | None, Option(help="For a new user: NAME=VALUE. May be repeated.")] = None,
    everyone: Annotated[bool, Option("--all", help="Every user's list.")] = False,
    k: Annotated[int, Option("-k", help="The length of a list.")] = 10,
    csv: Annotated[Path | None, Option(help="Write the lists to this file.")] = None,
    plugin: Plugins = None,
    as_json: AsJson = False,
) -> None:
    """List what a run recommends."""
    if everyone + (user is not None) + (liked is not None) != 1:
        raise UserError("Give one of --user, --liked and --all.")
    if everyone:
        with progress_bars() as progress:
            table = api.recommender(run).for_everyone(k, progress)
    else:
        table = api.recommend(run, user, None if liked is None else listed(liked), k, assignments(attribute))
    if csv:
        files.write(csv, exports.to_csv(table))
    if as_json:
        print_json({"items": table.to_dict("records")})
    elif not csv:
        print_table(table) if len(table) < 1000 else sys.stdout.buffer.write(exports.to_csv(table))
