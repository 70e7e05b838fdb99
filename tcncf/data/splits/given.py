"""A test file that came with the data. Validation holds out each user's latest training item."""

import numpy as np

from tcncf.core.errors import UserError, option
from tcncf.core.registry import register
from tcncf.core.settings import Settings
from tcncf.data.dataset import Dataset
from tcncf.data.split import (
    SPLIT_SEED,
    VALIDATION,
    Split,
    chronological,
    divide,
    history_of,
    with_rehearsal,
)


@register(
    "split",
    "given",
    "What do users choose in your own test file?",
    [VALIDATION, SPLIT_SEED],
    label="Your test file",
    place=4,
)
def given(source: Dataset, settings: Settings) -> Split:
    if source.in_test is None:
        raise UserError(f"{source.name} came with no test file; load it again with {option('test')}.")
    order = chronological(source, settings.split_seed)
    is_past = ~source.in_test
    final = divide(source, order, is_past, is_asked=source.in_test)
    if final.test is None or len(final.test.user) == 0:
        raise UserError(f"No row of {source.name}'s test file has a user and an item that training has too.")
    if not settings.validation:
        return final
    rows = order[is_past[order]]
    past = history_of(source, rows)
    is_latest = np.zeros(len(source), bool)
    is_latest[rows[past.starts[1:][past.counts > 1] - 1]] = True
    return with_rehearsal(final, divide(source, order, is_past & ~is_latest, is_asked=is_latest))
