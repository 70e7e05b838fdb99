"""A score's terms, one for each channel, as plain arrays over known and new items alike."""

import numpy as np

from tcncf.core.errors import UserError
from tcncf.evaluation.ranks import DIVERGED
from tcncf.models.scoring import Scorer

Terms = dict[str, np.ndarray]

# The average user is the mean of this many, or of fewer where they would need more than MAX_PAIRS scores.
PANEL_USERS = 200
MIN_PANEL_USERS = 20
MAX_PAIRS = 2_500_000
# A part smaller than this share of the largest score is rounding error.
ROUNDING = 1e-6


def terms_of(scorer: Scorer, users: np.ndarray, items: np.ndarray) -> Terms:  # each (users, items)
    """`items` are indices of the catalogue, in which new items follow the known ones."""
    is_new = items >= scorer.history.n_items
    if is_new.all() or not is_new.any():
        terms = {name: term.numpy() for name, term in scorer.terms(users, items).items()}
        if not all(np.isfinite(term).all() for term in terms.values()):
            raise UserError(DIVERGED)
        return terms
    known = terms_of(scorer, users, items[~is_new])
    new = terms_of(scorer, users, items[is_new])
    as_given = np.argsort(np.argsort(is_new, kind="stable"))
    return {name: np.hstack([known[name], new[name]])[:, as_given] for name in known}


def total_of(terms: Terms) -> np.ndarray:
    return np.sum(list(terms.values()), axis=0)


def row_of(terms: Terms, row: int) -> Terms:
    return {name: term[row] for name, term in terms.items()}


def panel_size(n_items: int) -> int:
    """How many users can be scored on every item while someone waits."""
    return int(np.clip(MAX_PAIRS // n_items, MIN_PANEL_USERS, PANEL_USERS))


def some_of(count: int, size: int) -> np.ndarray:
    """A sample of indices that is the same every time."""
    return np.sort(np.random.default_rng(0).permutation(count)[:size])


def personal_parts(terms: Terms, average: np.ndarray, weights: np.ndarray) -> Terms:
    """What is left of each of one user's terms, after whatever follows the average user's scores.

    That is the residual of a weighted straight-line fit. A plain difference would not do, since many models score
    everything higher, or further apart, for a user with a longer history.
    """
    line = np.column_stack([np.ones(len(average)), average - average.mean()])
    own = np.column_stack(list(terms.values())).astype(float)
    roots = np.sqrt(weights)[:, None]
    residuals = own - line @ np.linalg.lstsq(roots * line, roots * own)[0]
    residuals[np.abs(residuals) < ROUNDING * np.abs(own).max()] = 0
    return dict(zip(terms, residuals.T, strict=True))


def on_scale_of_known(new: np.ndarray, known: np.ndarray, known_totals: np.ndarray) -> np.ndarray:
    """Total scores for new items, of which only some channels have an opinion.

    `new` and `known` hold those channels' scores. A new item that they put above 90% of the known items gets the
    total that is above 90% of the known items' totals.
    """
    rising = np.sort(known).astype(float)
    beyond_known = new - np.clip(new, rising[0], rising[-1])
    return np.interp(new, rising, np.sort(known_totals)) + beyond_known
