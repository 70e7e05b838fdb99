"""Training one run."""

from typing import Annotated, Any

import pandas as pd
from typer import Option

from tcncf import api
from tcncf.cli.arguments import AsJson, Items, Paper, RunId, Source, Test, Users, load_source
from tcncf.cli.settings import Plugins, setting_options, settings_among
from tcncf.cli.terminal import err, options_of, out, print_json, print_table, printable, progress_bars
from tcncf.core import registry
from tcncf.core.errors import worded


@options_of(api.Reading, "Reading")
@setting_options("Settings (defaults follow the model and the data)", skip={"model"})
def train(
    source: Source,
    model: Annotated[str, Option(help=", ".join(registry.components("model")))] = "tcncf",
    paper: Paper = False,
    users: Users = None,
    items: Items = None,
    test: Test = None,
    plugin: Plugins = None,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Train one model and test it."""
    loaded = load_source(source, users, items, options, test)
    with progress_bars() as progress:
        run = api.train(loaded, model.lower(), progress, paper=paper, **settings_among(options))
    _print_run(run, as_json)


def resume(
    run: RunId,
    more_epochs: Annotated[int, Option(min=0, help="Train exactly this many more.")] = 0,
    plugin: Plugins = None,
    as_json: AsJson = False,
) -> None:
    """Go on with a run from its last finished epoch."""
    with progress_bars() as progress:
        resumed = api.resume(run, more_epochs, progress)
    _print_run(resumed, as_json)


def _print_run(run: api.Run, as_json: bool) -> None:
    record = run.record
    for note in record.notes:
        err.print(printable(worded(note, "command")))
    if as_json:
        print_json(api.describe(run))
        return
    out.print(f"Run {run.id}: {printable(record.name)}, {len(record.history)} epochs in {record.train_seconds:.1f} s.")
    out.print(f"Question: {registry.get('split', record.settings.split).summary}")
    data = api.load(record.data_key)
    for sentence in [api.question_division(data, record.settings), *api.question_limits(data, record.settings)]:
        out.print(printable(sentence))
    if record.test:
        print_table(_test_table(record.test, api.metrics_of(record)))


def _test_table(test: dict[str, dict[str, float]], metrics: dict[str, str]) -> pd.DataFrame:
    """A row for each metric, so that six of them fit a narrow terminal."""
    table = {"test": list(metrics.values())}
    for ranking, means in test.items():
        table[f"{ranking} ranking"] = [f"{means[key]:.4f} ± {means[f'{key}_margin']:.4f}" for key in metrics]
    return pd.DataFrame(table)
