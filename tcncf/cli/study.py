"""Running a study."""

from typing import Annotated, Any

from typer import Option

from tcncf import api
from tcncf.cli.arguments import AsJson, Items, Paper, Source, Test, Users, assignments, listed, load_source
from tcncf.cli.report import Figures, Latex, Record, Report, check_exports, print_leaderboard, write_exports
from tcncf.cli.settings import Plugins, setting_options, settings_among
from tcncf.cli.studies import described_tuning, print_chosen
from tcncf.cli.terminal import err, options_of, out, print_json, printable, progress_bars
from tcncf.core.errors import UserError, worded

DEFAULT_MODELS = ",".join(api.PAPER_MODELS)
_MODELS_HELP = f"Presets, joined by commas. Without it or --arm: {DEFAULT_MODELS}."
_ARM_HELP = "A model with settings of its own, such as ease:l2=50 or LABEL:model=ncf,negatives=8. May be repeated."


@options_of(api.Reading, "Reading")
@setting_options("Settings for every run", skip={"model", "factors", "seed", "threads"})
def study(
    source: Source,
    models: Annotated[str | None, Option(help=_MODELS_HELP)] = None,
    arm: Annotated[list[str] | None, Option(help=_ARM_HELP)] = None,
    factors: Annotated[str, Option(help="Factor sizes, joined by commas.")] = "8,16",
    seeds: Annotated[int, Option(help="How many seeds, counted from 0.")] = 3,
    trials: Annotated[int, Option(help="Tune each arm on validation first, with this many trials.")] = 0,
    vary: Annotated[list[str] | None, Option(help="An ablation's axis, such as sampler=uniform,rank.")] = None,
    name: Annotated[str, Option(help="What the app calls the study.")] = "",
    scheduler: Annotated[str | None, Option(help="The address of a Dask scheduler to run on.")] = None,
    report: Report = None,
    latex: Latex = None,
    figures: Figures = None,
    record: Record = None,
    paper: Paper = False,
    users: Users = None,
    items: Items = None,
    test: Test = None,
    plugin: Plugins = None,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Train a grid of models, factor sizes and seeds. The same command again resumes it."""
    check_exports(report, latex, figures, record)
    arms = _arms(models, arm or [])
    sizes = sizes_in(factors)
    axes = {key.replace("-", "_"): listed(values) for key, values in assignments(vary).items()}
    data = load_source(source, users, items, options, test)
    plan = api.plan_study(data, arms, sizes, seeds, axes, name, trials, paper=paper, **settings_among(options))
    announce(plan, is_here=scheduler is None)

    with progress_bars() as progress:
        found = api.run_study(plan, scheduler, progress)
    plan = found.plan
    missing = _missing(plan)
    for line in missing:
        err.print(printable(line))
    if found.runs.empty:
        raise UserError("No run of the study finished.")
    write_exports(found, report, latex, figures, record)
    if as_json:
        print_json(_described(plan) | {"missing": missing})
        return
    print_leaderboard(found)
    if missing:
        out.print(f"Missing from this table: {len(missing)} of {len(plan.cells)} runs. The same command tries again.")
    if plan.searches:
        print_chosen(plan)


def sizes_in(factors: str) -> list[int]:
    if not all(size.isdecimal() for size in listed(factors)):
        raise UserError(f"--factors takes whole numbers joined by commas, not {factors!r}.")
    return [int(size) for size in listed(factors)]


def _arms(models: str | None, arms: list[str]) -> dict[str, dict[str, str]]:
    """An --arm that names one of --models gives it its settings."""
    if models is None:
        models = "" if arms else DEFAULT_MODELS
    own: dict[str, dict[str, str]] = {}
    for name, settings in map(api.parsed_arm, arms):
        if name in own:
            raise UserError(f"Two arms are called {name}; give each a label, as in LABEL:model={name},NAME=VALUE.")
        own[name] = settings
    return {model: {} for model in listed(models.lower())} | own


def announce(plan: api.Plan, is_here: bool) -> None:
    for note in plan.notes:
        err.print(printable(f"Note: {worded(note, 'command')}"))
    runs_left = sum(bool(api.why_missing(cell)) for cell in plan.cells)
    line = f"{len(plan.cells)} runs, {runs_left} to do"
    if trials_left := plan.trials_left:
        line += f", after {trials_left} trials"
    if is_here and runs_left:
        line += f": about {api.seconds_left(plan) / 60:.1f} minutes here"
    err.print(f"{line}.")


def _missing(plan: api.Plan) -> list[str]:
    reasons = {cell.label: api.why_missing(cell) for cell in plan.cells}
    return [f"Missing: {label}. {worded(reason, 'command')}" for label, reason in reasons.items() if reason]


def _described(plan: api.Plan) -> dict[str, Any]:
    runs = []
    for cell in plan.cells:
        try:
            runs.append(api.describe(api.run_of(cell)) | {"arm": cell.arm})
        except UserError:
            continue  # it is among the missing
    notes = [worded(note, "command") for note in plan.notes]
    return {"runs": runs, "tuning": described_tuning(plan), "notes": notes, "command": plan.command}
