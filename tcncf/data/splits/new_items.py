"""Some items are kept out of training altogether, as negatives too, and then ranked among themselves."""

import numpy as np
import pandas as pd

from tcncf.core.errors import UserError
from tcncf.core.registry import register
from tcncf.core.settings import Settings
from tcncf.data.dataset import Dataset
from tcncf.data.split import SPLIT_SEED, VALIDATION, Split, chronological, divide, require_users, with_rehearsal

NEW_SHARE = 0.15
MIN_NEW_ITEMS = 2


@register(
    "split",
    "new-items",
    "Who will want an item that nobody has yet?",
    [VALIDATION, SPLIT_SEED],
    label="New items",
    place=3,
)
def new_items(source: Dataset, settings: Settings) -> Split:
    order = chronological(source, settings.split_seed)
    hashes = pd.util.hash_array(source.items.ids.to_numpy(object), hash_key=f"n{settings.split_seed:015d}")
    shuffled = np.argsort(hashes)

    def holding_out_from(items: np.ndarray) -> tuple[Split, np.ndarray]:
        """The split that treats the first of these items as new, and the items that it trains on."""
        new, known = np.split(items, [round(NEW_SHARE * len(items))])
        if len(new) < MIN_NEW_ITEMS:
            raise UserError(f"{source.name} has too few items to treat {NEW_SHARE:.0%} of them as new.")
        is_past, is_asked = np.isin(source.item, known), np.isin(source.item, new)
        return divide(source, order, is_past, is_asked, new_items=np.sort(new)), known

    final, known = holding_out_from(shuffled)
    require_users(final, "for a test; ask another question")
    if not settings.validation:
        return final
    rehearsal, _ = holding_out_from(known)
    return with_rehearsal(final, rehearsal)
