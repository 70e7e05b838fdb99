"""Whether a user's last item came in the same sitting as the one before it. If so, it is far easier to predict."""

import numpy as np
import pandas as pd

from tcncf.data.split import Split

SAME_SECOND = "the same second"
HALF_HOUR = "within half an hour"
LATER = "later"
HALF_HOUR_SECONDS = 30 * 60


def sittings(split: Split) -> pd.Categorical | None:
    """A group for each tested user. None unless the question is the next item and the data has times of day."""
    history = split.everything
    if split.test is None or not split.test.is_sampled or history.seconds is None or split.source.period is None:
        return None
    users = split.test.users
    last_rows = history.starts[users + 1] - 1
    gaps = np.abs(history.seconds[last_rows] - history.seconds[last_rows - 1])
    groups = np.select([gaps < 1, gaps <= HALF_HOUR_SECONDS], [SAME_SECOND, HALF_HOUR], LATER)
    has_two_items = history.counts[users] > 1
    return pd.Categorical(pd.Series(groups).where(has_two_items), [SAME_SECOND, HALF_HOUR, LATER])
