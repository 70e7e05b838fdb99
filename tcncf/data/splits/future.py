"""Cut by date. Nothing after the cut is read: no history, count, vocabulary, scale or catalogue."""

import numpy as np
import pandas as pd

from tcncf.core.errors import UserError
from tcncf.core.registry import register
from tcncf.core.settings import Setting, Settings
from tcncf.data.dataset import Dataset
from tcncf.data.split import SPLIT_SEED, VALIDATION, Split, chronological, divide, require_users, with_rehearsal

PAST_SHARE = 0.9
CUT = Setting(
    "cut",
    str(PAST_SHARE),
    "Where the past ends: a date such as 2011-11-01 (UTC), or the share of the interactions before it.",
    group="Protocol",
)


@register(
    "split",
    "future",
    "What will users choose after a date?",
    [CUT, VALIDATION, SPLIT_SEED],
    label="The future",
    place=2,
)
def future(source: Dataset, settings: Settings) -> Split:
    if source.seconds is None:
        raise UserError(f"{source.name} has no times, so it cannot be cut by date; ask another question.")
    order = chronological(source, settings.split_seed)
    is_later = source.seconds > _moment(settings.cut, source.seconds)  # so an undated row is past
    if not (source.seconds[~is_later] > -np.inf).any():
        raise UserError(f"Nothing in {source.name} is dated before {settings.cut}; choose a later {CUT.option}.")
    final = divide(source, order, is_past=~is_later, is_asked=is_later)
    require_users(final, f"for a test; choose another {CUT.option} or another question")
    if not settings.validation:
        return final
    is_late = source.seconds > np.nanquantile(source.seconds[~is_later], PAST_SHARE)
    return with_rehearsal(final, divide(source, order, is_past=~is_late, is_asked=is_late & ~is_later))


def _moment(cut: str, seconds: np.ndarray) -> float:
    """A number of 1 or more is a time in the data's own terms."""
    number = pd.to_numeric(cut, errors="coerce")
    if 0 < number < 1:
        return float(np.nanquantile(seconds, number))
    if number >= 1:
        return float(number)
    date = pd.to_datetime(cut, format="ISO8601", utc=True, errors="coerce")
    if pd.isna(date):
        raise UserError(f"{CUT.option} should be a date such as 2011-11-01 or a share such as 0.9, not {cut!r}.")
    return date.timestamp()
