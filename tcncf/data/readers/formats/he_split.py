"""He et al.'s three files, which fix each user's test item and the negatives to rank it against."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd

from tcncf.core.errors import UserError
from tcncf.data.dataset import Dataset
from tcncf.data.readers import delimited
from tcncf.data.readers.bundle import Bundle, check_width
from tcncf.data.readers.formats import fixed
from tcncf.data.readers.interpret import interpret
from tcncf.data.readers.options import NO_COLUMN, Reading
from tcncf.data.readers.table import Table, Tables
from tcncf.data.readers.text import decode

PAIR = r"\((?P<user>[^,]+),\s*(?P<item>[^)]+)\)"
PADDING = -1


def read(files: Bundle, reading: Reading) -> Dataset | None:
    negatives_file = files.holding(PAIR + r"\t.*", "*.test.negative")
    if not negatives_file and not files.find("*.train.rating"):
        return None
    train_files, test_files = files.find("*.train.rating"), files.find("*.test.rating")
    if not negatives_file or len(train_files) != 1 or len(test_files) != 1:
        raise UserError(f"{files.name} must hold one each of .train.rating, .test.rating and .test.negative.")
    train, test = (fixed.read(files.upload(name), "\t", fixed.RATINGS, reading) for name in train_files + test_files)
    left_out = Counter(train.left_out) + Counter(test.left_out)
    both = Table(
        files.name, pd.concat([train.cells, test.cells]), left_out=dict(left_out), notes=train.notes + test.notes
    )
    data = interpret(files.name.removesuffix(".zip"), Tables(both), Reading(rating_column=NO_COLUMN))

    rows = delimited.split(negatives_file, decode(files.upload(negatives_file), reading.encoding)[0], "\t")
    pairs = rows.column(0).str.extract(PAIR).fillna("")
    if sorted(pairs.to_numpy().tolist()) != sorted(test.cells[["user", "item"]].to_numpy().tolist()):
        raise UserError(f"In {files.name}, the .test.negative and .test.rating files list different pairs.")
    check_width(negatives_file, rows.lengths.max())

    # A row's first cell becomes its test item, and the others are its negatives.
    cells = rows.flattened()
    cells.loc[cells["position"] == 0, "text"] = pairs["item"].to_numpy()
    cells["item"] = data.items.ids.get_indexer(cells["text"])
    if (cells["item"] < 0).any() or pairs["user"].duplicated().any():
        raise UserError(f"In {files.name}, the .test.negative file repeats a user or names an unrated item.")
    distinct = cells.drop_duplicates(["row", "item"])
    if len(distinct) < len(cells):
        repeats = len(cells) - len(distinct)
        data.origin.notes.append(f"Negatives that repeat the test item or another negative are ignored: {repeats:,}.")

    user_of_row = data.users.ids.get_indexer(pairs["user"])
    given = np.full((len(data.users), cells["position"].max() + 1), PADDING, np.int32)
    given[user_of_row[distinct["row"]], distinct["position"]] = distinct["item"]
    return replace(data, given_test=given)
