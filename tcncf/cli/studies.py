"""Looking after stored studies."""

import json
from typing import Annotated, Any

import pandas as pd
from typer import Argument

from tcncf import api
from tcncf.cli.arguments import AsJson
from tcncf.cli.terminal import out, print_json, print_table
from tcncf.core import console
from tcncf.core.errors import UserError
from tcncf.core.settings import spelled

StudyId = Annotated[str, Argument(help="A study's id, from `tcncf studies`.")]


def studies(as_json: AsJson = False) -> None:
    """List the stored studies."""
    rows = [
        {
            "study": study.id,
            "name": plan.name,
            "data": plan.data_name,
            "split": plan.question["split"],
            "trials": plan.trials,
            "status": study.status,
            "finished": sum(not api.why_missing(cell) for cell in plan.cells),
            "runs": len(plan.cells),
            "command": plan.command,
        }
        for study, plan in api.all_studies()
    ]
    if as_json:
        print_json({"studies": rows})
    elif rows:
        print_table(pd.DataFrame(rows).drop(columns="command"))
    else:
        out.print(f"No studies yet. Try: {console.program()} study sample")


def rename_study(study: StudyId, name: Annotated[str, Argument(help="Its new name.")]) -> None:
    """Give a study another name."""
    api.rename_study(study, name)


def delete_study(study: StudyId) -> None:
    """Delete a study, with those of its runs and trials that no other study has."""
    api.delete_study(study)


def trials(study: StudyId, as_json: AsJson = False) -> None:
    """Show a tuned study's trials, and the settings that they chose."""
    plan = api.open_study(study).plan
    if not plan.searches:
        raise UserError(f"Study {study} tunes nothing; a study is tuned with --trials.")
    if as_json:
        print_json({"tuning": described_tuning(plan)})
        return
    for search in plan.searches:
        out.print()
        print_tuning(search.so_far().table, plan)
    print_chosen(plan)


def print_chosen(plan: api.Plan) -> None:
    out.print("\nChosen on validation:")
    print_tuning(plan.chosen_table, plan)


def print_tuning(table: pd.DataFrame, plan: api.Plan) -> None:
    """One column holds the settings, which differ from arm to arm, spelled as they would be typed."""
    names = [name for name in table if name in plan.tuned_names]
    settings = [
        " ".join(f"{name}={spelled(row[name])}" for name in names if not pd.isna(row[name]))
        for row in table.to_dict("records")
    ]
    shown = table.drop(columns=names).assign(settings=settings)
    if "seconds" in shown:
        shown["seconds"] = shown["seconds"].astype(float).round().astype(int)
    print_table(shown)


def described_tuning(plan: api.Plan) -> list[dict[str, Any]]:
    described = []
    for search in (each.so_far() for each in plan.searches):
        entry = {
            "arm": search.arm,
            "factors": search.factors,
            "chosen": search.chosen if search.is_complete else None,
            "trials": json.loads(search.table.drop(columns=["arm", "factors"]).to_json(orient="records")),
        }
        described.append(entry)
    return described
