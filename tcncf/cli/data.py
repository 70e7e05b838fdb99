"""Reading a data set."""

from typing import Annotated, Any

from typer import Option

from tcncf import api
from tcncf.cli.arguments import AsJson, Items, Source, Test, Users, load_source
from tcncf.cli.terminal import err, options_of, out, print_json, printable


@options_of(api.Reading, "Reading")
def data(
    source: Source,
    users: Users = None,
    items: Items = None,
    test: Test = None,
    name: Annotated[str | None, Option(help="What to call it, if it is not stored yet.")] = None,
    rename: Annotated[str | None, Option(help="A new name, even if it is stored already.")] = None,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Read a data set, store it, and say what it holds and how it was read."""
    loaded = api.load(load_source(source, users, items, options, test, show=False), name=rename or name)
    was_stored = api.is_stored(loaded)
    saved = api.save_data(loaded)
    if rename is not None:
        saved = api.rename_data(saved, rename)
        ending = f"Stored as {saved.name!r}, with the key {saved.key}."
    elif not was_stored:
        ending = f"Stored with the key {saved.key}."
    elif saved.name == loaded.name:
        ending = f"Already stored as {saved.name!r}, with the key {saved.key}."
    else:
        ending = f"Already stored as {saved.name!r}, with the key {saved.key}; --rename gives it another name."

    for line in [*api.data_lines(saved, "command"), ending]:
        (err if as_json else out).print(printable(line))
    if as_json:
        print_json(api.data_summary(saved))
