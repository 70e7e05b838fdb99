"""What a channel that learned a vector for each trained user would say of items that it was not trained on.

It is asked about the trained users instead, and their tastes are blended. The blend's weights come from a ridge
regression over the users, as in EASE, so nothing is retrained and every pick's effect is known.
The constants were chosen on validation items and on other genre lists than those that benchmarks/lists.py reports.
"""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from tcncf.core.errors import UserError
from tcncf.data.attributes import tags
from tcncf.data.dataset import Side
from tcncf.data.history import History
from tcncf.models.model import Model
from tcncf.models.scoring import Scorer
from tcncf.recommendation.terms import Terms, panel_size, row_of, some_of, terms_of, total_of

# The ridge penalty, as a multiple of the mean user's overlap with themselves.
RIDGE = 10.0
# A penalty so large damps only the broadest patterns in the data. This many are found.
PATTERNS = 32
# A newcomer's taste is made this many times as marked as the mean trained user's.
EMPHASIS = 1.5
# A channel's taste is divided by its usual spread to this power. Quiet channels often know the finer tastes.
EVENING_OUT = 0.3
# A newcomer's attributes are stood for by at most this many trained users.
PEERS = 100
# A user's general level, and how marked a taste is, are measured on samples of this many items.
LEVEL_ITEMS = 64
SPREAD_ITEMS = 400
# The next pick mostly blends the same users, so their tastes are kept, up to this many user-item pairs.
MAX_KEPT_PAIRS = 8_000_000


class LikeMinded:
    """`average` holds the average user's terms for the whole catalogue."""

    def __init__(self, model: Model, train: History, average: Terms) -> None:
        self.scorer = Scorer(model, train)
        self.train = train
        self.average = average
        self.everyone = np.arange(train.n_users)
        # Two users who share an item overlap by this much, so a rare item says more than a common one.
        self.rarity = np.maximum(train.item_counts, 1).astype(np.float32) ** -0.5
        self._spread_items = some_of(train.n_items, SPREAD_ITEMS)
        self._every_item = np.arange(len(total_of(average)))
        self._kept: dict[int, Terms] = {}

    def weights(self, items: np.ndarray, user: int | None) -> np.ndarray:
        """A weight for each trained user, for someone with these items. A known `user` gets none themselves."""
        overlap = self.rarity[items] @ self.train.by_item[items]
        return self._solved(overlap, user)

    def scale(self, weights: np.ndarray) -> float:
        """The factor that makes this blend's taste as marked as the mean trained user's."""
        spread = total_of(self.blend(weights, self._spread_items)).std()
        usual = total_of(self._usual_tastes).std(1).mean()
        return float(usual / spread) if spread > 0 else 0.0

    def blend(self, weights: np.ndarray, items: np.ndarray) -> Terms:  # each (items,)
        """Only the weightiest users are scored."""
        users = np.argsort(-np.abs(weights), kind="stable")[: panel_size(self.train.n_items)]
        blend = {name: np.zeros(len(self._every_item), np.float32) for name in self._gains}
        for user, taste in self._whole_tastes(users.tolist()).items():
            for name, gain in self._gains.items():
                blend[name] += gain * weights[user] * taste[name]
        return {name: term[items] for name, term in blend.items()}

    def shared_taste(self, peers: np.ndarray, items: np.ndarray) -> Terms:  # each (items,)
        """The mean taste of these users, shrunk as far as it may be chance."""
        agreement = self.agreement(peers)
        reliability = len(peers) * agreement / (1 + (len(peers) - 1) * agreement)
        return {name: reliability * taste.mean(0) for name, taste in self._tastes(peers, items).items()}

    def agreement(self, peers: np.ndarray) -> float:
        """The share of these users' tastes that they have in common, beyond what chance gives so few."""
        tastes = total_of(self._tastes(peers, self._spread_items))
        own = tastes.var(1).mean()
        if own == 0 or len(peers) == 1:
            return 0.0
        chance = 1 / len(peers)
        return float(np.clip((tastes.mean(0).var() / own - chance) / (1 - chance), 0, 1))

    def effects(self, chosen: np.ndarray, items: np.ndarray, user: int | None) -> Terms:  # each (chosen, items)
        """What each chosen item adds to the blend of all users, before its scale. The blend is linear in them."""
        choosers = sparse.diags_array(self.rarity[chosen]) @ self.train.by_item[chosen]
        tastes = self._tastes(self.everyone, items)
        return {name: self._gains[name] * (choosers @ self._solved(taste, user)) for name, taste in tastes.items()}

    def _whole_tastes(self, users: list[int]) -> dict[int, Terms]:
        kept = self._kept
        if len(kept) * len(self._every_item) > MAX_KEPT_PAIRS:
            kept = self._kept = {}
        if missing := [user for user in users if user not in kept]:
            tastes = self._tastes(np.array(missing), self._every_item)
            kept.update({user: row_of(tastes, row) for row, user in enumerate(missing)})
        return {user: kept[user] for user in users}

    def _tastes(self, users: np.ndarray, items: np.ndarray) -> Terms:  # each (users, items)
        """How far users' scores are from the average user's, apart from being higher or lower throughout."""
        differences = self._differences(users, items)
        return {name: differences[name] - self._levels[name][users, None] for name in differences}

    def _differences(self, users: np.ndarray, items: np.ndarray) -> Terms:
        terms = terms_of(self.scorer, users, items)
        return {name: term - self.average[name][items].astype(np.float32) for name, term in terms.items()}

    @cached_property
    def _levels(self) -> Terms:  # each (users,)
        """Measured on items drawn by popularity, since those are what a list is mostly made of."""
        items = self.train.item[some_of(len(self.train), LEVEL_ITEMS)]
        differences = self._differences(self.everyone, items)
        return {name: difference.mean(1) for name, difference in differences.items()}

    @cached_property
    def _usual_tastes(self) -> Terms:
        users = some_of(self.train.n_users, panel_size(self.train.n_items))
        return self._tastes(users, self._spread_items)

    @cached_property
    def _gains(self) -> dict[str, float]:
        spreads = {name: float(taste.std(1).mean()) for name, taste in self._usual_tastes.items()}
        return {name: spread**-EVENING_OUT if spread > 0 else 0.0 for name, spread in spreads.items()}

    def _solved(self, values: np.ndarray, user: int | None) -> np.ndarray:
        """penalty (XX' + penalty I)^-1 values, with a known user's own row left out."""
        patterns, damped = self._damping
        others = values.astype(np.float32)
        if user is not None:
            others[user] = 0
        solved = others - damped @ (patterns.T @ others)
        if user is not None:
            solved[user] = 0
        return solved

    @cached_property
    def _damping(self) -> tuple[np.ndarray, np.ndarray]:  # each (users, patterns)
        """The leading eigenvectors of XX', and each of them times the share of it that the penalty takes away."""
        from sklearn.utils.extmath import randomized_svd  # takes a second to import

        chosen = self.train.matrix @ sparse.diags_array(np.sqrt(self.rarity))  # X
        patterns, strengths, _ = randomized_svd(chosen, min(PATTERNS, *chosen.shape), n_iter=2, random_state=0)
        penalty = RIDGE * self.rarity[self.train.item].sum() / self.train.n_users
        return patterns, patterns * strengths**2 / (strengths**2 + penalty)


def peers_by_attributes(users: Side, given: Mapping[str, Any]) -> np.ndarray:
    """The trained users who are most like a newcomer with these attributes."""
    known = users.attributes
    likeness = np.zeros(len(users))
    for name, value in given.items():
        if name not in known:
            raise UserError(f"Users have no attribute {name!r}; they have: {', '.join(known) or 'none'}.")
        alike = _alike(known[name], value)
        if not alike.any():
            raise UserError(f"{value!r} is not a known {name}; one that is: {known[name].mode().tolist()[0]!r}.")
        likeness += alike
    shuffled = np.random.default_rng(0).permutation(np.flatnonzero(likeness))
    return shuffled[np.argsort(-likeness[shuffled], kind="stable")[:PEERS]]


def _alike(column: pd.Series, value: Any) -> np.ndarray:
    """1 for the users who have this value. A number also fits, less and less, those who are near it."""
    if pd.api.types.is_numeric_dtype(column):
        numbers = column.astype(float)
        distance = (numbers - pd.to_numeric(value, errors="coerce")).abs() / (numbers.std() or 1)
        return np.exp(-((distance - distance.min()) ** 2)).fillna(0).to_numpy()
    values = tags(column)
    alike = np.zeros(len(column))
    alike[values.index[values.isin(tags(pd.Series([str(value)])))]] = 1
    return alike
