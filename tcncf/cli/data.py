"""Reading a data set."""

from typing import Any

from tcncf.cli.arguments import AsJson, Items, Source, Users, load_source
from tcncf.cli.terminal import options_of, out, print_json, printable
from tcncf.data.readers.interpret import Reading
from tcncf.workspace import datasets


@options_of(Reading, "Reading")
def data(source: Source, users: Users = None, items: Items = None, as_json: AsJson = False, **options: Any) -> None:
    """Read a data set, store it, and say what it holds."""
    loaded = load_source(source, users, items, options)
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
