"""Generated data at ten times MovieLens-1M, with times and words as many and as uneven as a shop's."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from tcncf.data import synthetic

RECIPE = synthetic.Recipe(users=60_400, items=37_060, history=166)
FIRST_SECOND = 1_600_000_000
SECONDS = 3 * 365 * 86_400
VOCABULARY = 50_000
WORDS_PER_TITLE = 8


def ten_million() -> str:
    """The path of a Parquet file with a title in every row, as a shop's log has. It is written once."""
    path = Path(tempfile.gettempdir()) / "tcncf-ten-million.parquet"
    if path.exists():
        return str(path)
    random = np.random.default_rng(0)
    rows = synthetic.generate(RECIPE).interactions
    rarity = np.arange(1, VOCABULARY + 1)
    words = random.choice(VOCABULARY, (RECIPE.items, WORDS_PER_TITLE), p=(1 / rarity) / (1 / rarity).sum())
    titles = [" ".join(f"word{word}" for word in title) for title in words]
    items = rows["item"].astype(int).to_numpy()
    log = {
        "user": rows["user"].astype(int).to_numpy(),
        "item": items,
        "timestamp": FIRST_SECOND + random.integers(SECONDS, size=len(rows)),
        "title": pd.Series(titles).astype("category").take(items).to_numpy(),
    }
    pd.DataFrame(log).to_parquet(path)
    return str(path)
