"""Listing a run's recommendations."""

import sys
from pathlib import Path
from typing import Annotated

import pandas as pd
from typer import Option

from tcncf import api
from tcncf.cli.arguments import AsJson, RunId, assignments
from tcncf.cli.settings import Plugins
from tcncf.cli.terminal import err, print_json, print_table, printable
from tcncf.core import exports, files
from tcncf.core.errors import worded

# More rows than this are printed as CSV.
MAX_TABLE_ROWS = 1000


def recommend(
    run: RunId,
    user: Annotated[str | None, Option(help="A user's id or name.")] = None,
    fresh: Annotated[str | None, Option(help="With --user: what they have chosen since, as for --liked.")] = None,
    liked: Annotated[str | None, Option(help="For a new user: ids or titles joined by commas, oldest first.")] = None,
    attribute: Annotated[list[str] | None, Option(help="For a new user: NAME=VALUE. May be repeated.")] = None,
    similar: Annotated[str | None, Option(help="What goes with this item: an id or a title.")] = None,
    everyone: Annotated[bool, Option("--all", help="Every user's list.")] = False,
    k: Annotated[int, Option("-k", help="The length of a list.")] = 10,
    among: Annotated[Path | None, Option(help="List only the items in this file: an id or title a line.")] = None,
    without: Annotated[Path | None, Option(help="Leave out the items in this file.")] = None,
    include_seen: Annotated[bool, Option("--include-seen", help="Also list what the user already has.")] = False,
    include_new: Annotated[bool, Option("--include-new", help="Also list items that nobody has chosen yet.")] = False,
    mute: Annotated[str, Option(help="Take out these channels' parts: names joined by commas.")] = "",
    csv: Annotated[Path | None, Option(help="Write the lists to this file.")] = None,
    plugin: Plugins = None,
    as_json: AsJson = False,
) -> None:
    """List what a run recommends."""
    if csv:
        files.check_destination(csv)
    shows_reasons = (user is not None or liked is not None) and not everyone and (as_json or not csv)
    table = api.recommend(
        run,
        user,
        liked,
        k,
        assignments(attribute),
        similar=similar,
        everyone=everyone,
        fresh=fresh,
        because=shows_reasons,
        among=among,
        without=without,
        include_seen=include_seen,
        include_new=include_new,
        mute=mute,
    )
    notes = [worded(note, "command") for note in table.attrs["notes"]]
    if mute:
        table["muted"] = mute
    if csv:
        files.write(csv, exports.to_csv(table.drop(columns="because", errors="ignore")))
    if as_json:
        print_json({"items": table.to_dict("records"), "notes": notes})
    elif not csv:
        _print(table, run)
    for note in notes:
        err.print(f"Note: {printable(note)}")


def _print(table: pd.DataFrame, run: str) -> None:
    if "because" in table:
        catalogue = api.recommender(run).data.catalogue
        titles = pd.Series(catalogue.titles, catalogue.ids)
        table["because you chose"] = ["; ".join(titles[ids]) for ids in table.pop("because")]
    if len(table) > MAX_TABLE_ROWS:
        sys.stdout.buffer.write(exports.to_csv(table))
    else:
        print_table(table)
