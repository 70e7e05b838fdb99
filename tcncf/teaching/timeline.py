"""A made-up shop that is small enough to draw whole, for the real splits to divide."""

import pandas as pd

from tcncf.data import dataset
from tcncf.data.dataset import Dataset

QUESTIONS = ("last", "future", "new-items")
# A letter is a product that the customer bought on that day.
DAYS = {
    "User 1": "A.B.J...D..E.",
    "User 2": ".B.F.A.......",
    "User 3": "C.G...H.B.I.A",
    "User 4": ".F..J.K..C.G.",
    "User 5": "..H.D..L..F.M",
    "User 6": "...K.E.J.A..B",
    "User 7": "...........CD",
}
CUT_DAY = 10


def small_shop() -> Dataset:
    rows = [
        {"user": user, "item": item, "seconds": day}
        for user, days in DAYS.items()
        for day, item in enumerate(days, start=1)
        if item != "."
    ]
    return dataset.build("The small shop", pd.DataFrame(rows))


def settings_of(question: str) -> dict[str, object]:
    """Without validation, so that the picture has only what is learned and what is tested."""
    return {"split": question, "validation": False, "cut": CUT_DAY}
