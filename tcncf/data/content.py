"""What describes an item, as one sparse vector: its words and its attributes."""

from contextlib import suppress
from functools import lru_cache

import numpy as np
from scipy import sparse

from tcncf.data.dataset import Side

# A word that only one item has says nothing about any other.
MIN_ITEMS_PER_WORD = 2


@lru_cache(maxsize=3)
def content_of(items: Side, new_items: Side) -> tuple[sparse.csr_array, sparse.csr_array]:
    """Rows of length 1 for the items and for the new ones. The vocabulary and the scales come from `items` alone."""
    from sklearn.feature_extraction.text import TfidfVectorizer  # takes a second to import
    from sklearn.preprocessing import normalize

    blocks = []
    words = TfidfVectorizer(min_df=MIN_ITEMS_PER_WORD, strip_accents="unicode", sublinear_tf=True, dtype=np.float32)
    with suppress(ValueError):  # no two items share a word
        blocks.append(words.fit(items.words).transform(items.words.append(new_items.words)))
    if items.features.size:
        blocks.append(sparse.csr_array(normalize(np.vstack([items.features, new_items.features]))))
    if blocks:
        content = sparse.csr_array(normalize(sparse.hstack(blocks, format="csr")))
    else:
        content = sparse.csr_array((len(items) + len(new_items), 0), dtype=np.float32)
    return content[: len(items)], content[len(items) :]
