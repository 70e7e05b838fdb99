"""Lists for one user or for all, in the data's own ids, and the reasons behind them."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import torch
from scipy import sparse

from tcncf.core.errors import UserError
from tcncf.core.progress import Progress, silent
from tcncf.core.settings import Settings
from tcncf.data.attributes import encode
from tcncf.data.dataset import Side
from tcncf.data.history import History
from tcncf.data.split import Split
from tcncf.evaluation import ranks as evaluation
from tcncf.models.layers import Table
from tcncf.models.model import Model
from tcncf.models.network import Network
from tcncf.models.scoring import Scorer
from tcncf.recommendation.newcomers import fold_in

MAX_LIST_ROWS = 20_000_000


@dataclass(frozen=True, eq=False)
class Ranking:
    """One user's scores over the catalogue, as one term per channel."""

    items: Side
    terms: dict[str, np.ndarray]
    history: np.ndarray

    def without(self, muted: Collection[str]) -> "Ranking":
        return Ranking(
            self.items, {name: term * (name not in muted) for name, term in self.terms.items()}, self.history
        )

    @cached_property
    def scores(self) -> np.ndarray:
        """Minus infinity for what the user already has."""
        scores = np.sum(list(self.terms.values()), axis=0)
        scores[self.history] = -np.inf
        return scores

    def rank(self, item: int) -> int | None:
        """From 1, with ties counted against the item; None if the user already has it."""
        return int((self.scores >= self.scores[item]).sum()) if np.isfinite(self.scores[item]) else None

    def top(self, k: int) -> pd.DataFrame:
        """Indexed by item index."""
        _check_length(k)
        k = min(k, len(self.items) - len(self.history))
        contenders = np.flatnonzero(self.scores >= np.partition(self.scores, -k)[-k])
        best = contenders[np.argsort(-self.scores[contenders], kind="stable")[:k]]
        listed = {"rank": np.arange(len(best)) + 1, "id": self.items.ids[best], "title": self.items.titles[best]}
        return pd.DataFrame(listed | {"score": self.scores[best].astype(float)}, index=best)

    def parts(self, items: Iterable[int]) -> pd.DataFrame:
        """A column per channel, each less its mean over the unseen items. A row sums to score - mean score."""
        unseen, items = np.isfinite(self.scores), list(items)
        return pd.DataFrame({name: term[items] - term[unseen].mean() for name, term in self.terms.items()}, items)


class Recommender:
    def __init__(self, model: Model, split: Split, settings: Settings, reads_training_only: bool = False) -> None:
        self.model = model
        self.split = split
        self.data = split.data
        self.settings = settings
        self.reads_training_only = reads_training_only
        self._scorers: dict[History, Scorer] = {}

    def for_user(self, user_id: object, before_test: bool = False) -> Ranking:
        """With `before_test`, the evaluation view: the user as they were before their held-out item."""
        user = self.data.users.index_of(user_id)
        test = self.split.test
        history = test.history if before_test and test else self.split.everything
        return self._ranking(self.scorer(history), user, history)

    def scorer(self, history: History) -> Scorer:
        if history not in self._scorers:
            self._scorers[history] = Scorer(self.model, self.split.train if self.reads_training_only else history)
        return self._scorers[history]

    def for_newcomer(self, liked: Iterable[object], attributes: Mapping[str, Any] | None = None) -> Ranking:
        """`liked` holds item ids, oldest first."""
        items = np.array(list(dict.fromkeys(map(self.data.items.index_of, liked))), np.int32)
        if not len(items):
            raise UserError("Name at least one item that you like.")
        newcomer = History(np.zeros_like(items), items, 1, len(self.data.items))
        features = self._features(attributes or {})
        model, history = self.model, self.split.train.followed_by(newcomer)
        if isinstance(model, Network):
            model, history = fold_in(model, self.data, self.settings, newcomer, features)
        return self._ranking(Scorer(model, history.at_its_end()), self.data.n_users, history)

    def for_everyone(self, k: int, progress: Progress = silent) -> pd.DataFrame:
        _check_length(k)
        history, k = self.split.everything, min(k, len(self.data.items))
        if history.n_users * k > MAX_LIST_ROWS:
            raise UserError(f"That is more than {MAX_LIST_ROWS:,} rows; ask for shorter lists.")
        scorer, everyone = self.scorer(history), np.arange(history.n_users)
        items, scores = np.empty((len(everyone), k), np.int64), np.empty((len(everyone), k))
        for block in evaluation.blocks(len(everyone), history.n_items):
            progress("Lists", block.start / len(everyone))
            scores[block], items[block] = evaluation.unseen_scores(scorer, everyone[block], history).topk(k)
        user, place = np.nonzero(np.isfinite(scores))
        best = items[user, place]
        return pd.DataFrame(
            {"user": self.data.users.ids[user], "rank": place + 1, "id": self.data.items.ids[best]}
            | {"title": self.data.items.titles[best], "score": scores[user, place]}
        )

    def nearest(self, item: int, among: np.ndarray, count: int) -> pd.Series:
        """Cosine similarities, highest first: in the model's item vectors, or else in who chose the items."""
        rows = np.append(among, item)
        if self.item_vectors is not None:
            similarity = self.item_vectors[among] @ self.item_vectors[item]
        else:
            chosen_by: sparse.csr_array = self.split.train.by_item[rows].astype(float)
            lengths = np.sqrt(np.maximum(self.split.train.item_counts[rows], 1))
            similarity = (chosen_by[:-1] @ chosen_by[[-1]].T).toarray()[:, 0] / lengths[:-1] / lengths[-1]
        return pd.Series(similarity, among).nlargest(count)

    @cached_property
    def item_vectors(self) -> np.ndarray | None:
        """The model's item tables side by side, or None if it has none."""
        with torch.no_grad():
            modules = [
                module for name, module in self.model.named_modules() if name.endswith(("item_embedding", "item_side"))
            ]
            tables = [
                module.table() if isinstance(module, Table) else module.get_parameter("weight") for module in modules
            ]
            unit = [torch.nn.functional.normalize(table - table.mean(0)) for table in tables]
        return torch.cat(unit, 1).numpy() / len(unit) ** 0.5 if unit else None

    def _ranking(self, scorer: Scorer, user: int, history: History) -> Ranking:
        terms = {name: term[0].numpy() for name, term in scorer.terms(np.array([user])).items()}
        return Ranking(self.data.items, terms, history.of(user))

    def _features(self, given: Mapping[str, Any]) -> np.ndarray:
        """An attribute that is not given counts as that of the average user."""
        known, blocks = self.data.users.attributes, [np.zeros((1, 0))]
        if unknown := given.keys() - set(known):
            raise UserError(f"Users have no attribute {unknown.pop()!r}; they have: {', '.join(known) or 'none'}.")
        for name in known:
            if name not in given:
                blocks.append(encode(known[[name]]).mean(0, keepdims=True))
                continue
            is_number = pd.api.types.is_numeric_dtype(known[name])
            value = pd.to_numeric(given[name], errors="coerce") if is_number else str(given[name])
            blocks.append(encode(pd.DataFrame({name: [value]}), like=known[[name]]))
            if pd.isna(value) or not (is_number or blocks[-1].any()):
                raise UserError(f"{given[name]!r} is not a known {name}; one that is: {known[name].mode()[0]!r}.")
        return np.hstack(blocks, dtype=np.float32)


def _check_length(k: int) -> None:
    if k < 1:
        raise UserError(f"A list needs at least one item, not {k}.")
