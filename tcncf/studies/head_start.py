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
    lead = (curves[PAPERS] / curves[BASE] - 1).dropna()
    best, at = curves.max(), curves.idxmax()
    on_test = statistics.compare(found, [PAPERS], BASE).differences.iloc[0]
    mean, low, high = (on_test[name] / on_test["reference's mean"] for name in ("difference", "low", "high"))
    over = "users and seeds" if on_test["counts_seeds"] else "users alone, from one seed"
    return [
        f"On validation, {PAPERS} is furthest ahead of {BASE} after {counted(lead.idxmax(), 'epoch')}: "
        f"{lead.max():+.1%} in NDCG@10. After {lead.index[-1]} it stands at {lead.iloc[-1]:+.1%}.",
        f"At their best, {PAPERS} has {best[PAPERS]:.3f} (epoch {at[PAPERS]}) and {BASE} {best[BASE]:.3f} "
        f"(epoch {at[BASE]}).",
        f"Those two models differ on the test set by {mean:+.1%} ({low:+.1%} to {high:+.1%}, over {over}).",
    ]
