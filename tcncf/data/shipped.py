"""The data sets that come with the app."""

from collections.abc import Callable

import pandas as pd

from tcncf.core.paths import ASSETS
from tcncf.data import synthetic
from tcncf.data.dataset import Dataset
from tcncf.data.readers.formats.fixed import RATINGS
from tcncf.data.readers.options import Reading
from tcncf.data.readers.table import Table, Tables
from tcncf.data.readers.tables import read_table

MOVIELENS = "MovieLens ratings from GroupLens (Harper and Konstan 2015), for research and not for commercial use."
ONLINE_RETAIL = "A British gift shop's orders: Online Retail (Daqing Chen 2015, CC BY 4.0), without returns."


def sample() -> Tables:
    ratings = pd.read_parquet(ASSETS / "sample/ratings.parquet").set_axis(RATINGS, axis=1)
    films = pd.read_parquet(ASSETS / "sample/movies.parquet")
    films["title"] += " (" + films["year"].astype("str") + ")"
    return Tables(Table("sample", ratings), items=Table("its films", films), credit=MOVIELENS)


def shop() -> Tables:
    purchases, customers, products = (
        read_table(pd.read_parquet(ASSETS / f"shop/{name}.parquet"), Reading())
        for name in ("purchases", "customers", "products")
    )
    return Tables(purchases, customers, products, credit=ONLINE_RETAIL)


def generated() -> Dataset:
    return synthetic.generate(synthetic.Recipe())


SHIPPED: dict[str, Callable[[], Tables | Dataset]] = {"sample": sample, "shop": shop, "synthetic": generated}
