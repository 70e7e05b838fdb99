"""TCNCF against NCF under the paper's own settings. Is its lead a better model's, or only that of a quicker start?"""

import pandas as pd

from tcncf.studies import results, statistics
from tcncf.studies.tables import Results, counted

PAPERS = "tcncf"
BASE = "ncf"


def recorded_on(data_key: str) -> Results | None:
    """The recorded study of that data in which the two train by SGD."""
    for study, plan in results.recorded_studies():
        is_by_sgd = all(cell.settings.get("optimiser") == "sgd" for cell in plan.cells)
        if plan.data_key == data_key and is_by_sgd and set(plan.arms) == {PAPERS, BASE}:
            return results.load(study)
    return None


def curves_of(found: Results) -> pd.DataFrame:
    """Validation NDCG@10, with a row for each epoch and a column for each arm."""
    return found.by_epoch().pivot_table(index="epoch", columns="arm", values="ndcg")


def findings(found: Results) -> list[str]:
    curves = curves_of(found)
    on_test = statistics.compare(found, [PAPERS], BASE).differences.iloc[0]
    mean, low, high = (on_test[name] / on_test["reference's mean"] for name in ("difference", "low", "high"))
    over = "users and seeds" if on_test["counts_seeds"] else "users alone, from one seed"
    return [
        _on_the_way(curves),
        _at_their_best(curves),
        f"Those two models differ on the test set by {mean:+.1%} ({low:+.1%} to {high:+.1%}, over {over}).",
    ]


def _on_the_way(curves: pd.DataFrame) -> str:
    lead = (curves[PAPERS] / curves[BASE] - 1).dropna()
    text = (
        f"On validation, {PAPERS} is furthest ahead of {BASE} after {counted(lead.idxmax(), 'epoch')}: "
        f"{lead.max():+.1%} in NDCG@10."
    )
    later = lead.loc[lead.idxmax() :]
    behind = later[later < 0]
    if behind.empty:
        return f"{text} After {lead.index[-1]} it stands at {lead.iloc[-1]:+.1%}."
    lowest = f"{behind.min():+.1%} after {behind.idxmin()}"
    return f"{text} It falls behind in epoch {behind.index[0]}, and is down to {lowest}."


def _at_their_best(curves: pd.DataFrame) -> str:
    best, at = curves.max(), curves.idxmax()
    text = (
        f"At their best, {PAPERS} has {best[PAPERS]:.3f} (epoch {at[PAPERS]}) and {BASE} {best[BASE]:.3f} "
        f"(epoch {at[BASE]})."
    )
    above = curves.index[curves[PAPERS] > best[BASE]]
    if above.empty:
        return text
    return f"{text} It takes {PAPERS} {counted(above[0], 'epoch')} to pass {BASE}'s best."
