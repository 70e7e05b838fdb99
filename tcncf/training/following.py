"""Following a run from epoch to epoch, on so few pairs that it costs next to nothing."""

import numpy as np
from torch import Tensor

from tcncf.core.replay import Followed, Frame, Replay, Shares, UserList
from tcncf.data.split import Split
from tcncf.evaluation.measuring import K
from tcncf.models.model import Model, Tensors
from tcncf.models.scoring import Scorer

FOLLOWED_USERS = 5
LATEST_ITEMS = 3
# Shares are measured on this grid of users and items.
PROBE_USERS = 100
PROBE_ITEMS = 100
# Less than this is rounding, as when a model has no opinion of new items.
NO_VARIANCE = 1e-12


class Follower:
    """Its users are drawn before training, so their lists are not picked for looking good."""

    def __init__(self, split: Split, has_channels: bool) -> None:
        self.split = split
        self.has_channels = has_channels
        train, validation = split.train, split.validation
        random = np.random.default_rng(0)
        everyone = np.flatnonzero(train.counts) if validation is None else validation.users
        drawn = random.permutation(everyone)[:FOLLOWED_USERS]
        self.users = np.array(sorted(drawn, key=self._fame_of_held_out, reverse=True))
        self.candidates = [self._candidates(user) for user in self.users]
        self.probe_users = random.permutation(everyone)[:PROBE_USERS]
        # Items are drawn as often as they are chosen: the rest of a catalogue is in nobody's list.
        is_of_new_items = validation is not None and validation.among is not None
        self.probe_items = random.choice(self.candidates[0] if is_of_new_items else train.item, PROBE_ITEMS)
        self.replay = Replay(users=[self._followed(place) for place in range(len(self.users))])

    def take_frame(self, epoch: int, model: Model) -> None:
        scorer = Scorer(model, self.split.train)
        frame = Frame(lists=[self._list(scorer, place) for place in range(len(self.users))])
        if self.has_channels:
            frame.shares = shares_of(scorer.terms(self.probe_users, self.probe_items))
        self.replay.frames[epoch] = frame
        for user, its_list in zip(self.replay.users, frame.lists, strict=True):
            for item in [*user.latest, *its_list.top, its_list.best_item]:
                if item is not None:
                    self.replay.titles[item] = str(self.split.data.catalogue.titles[item])

    def _fame_of_held_out(self, user: int) -> int:
        """The page opens on the user whose held-out item a class is likeliest to know."""
        validation = self.split.validation
        if validation is None or validation.among is not None:
            return 0
        return int(self.split.train.item_counts[validation.of(user)].max())

    def _candidates(self, user: int) -> np.ndarray:
        """The items that validation ranks for this user; without validation, all that they do not have."""
        train, validation = self.split.train, self.split.validation
        if validation is not None and validation.is_sampled:
            drawn = validation.candidates[np.searchsorted(validation.users, user)]
            return drawn[drawn >= 0]
        if validation is not None and validation.among is not None:
            return validation.among
        return np.setdiff1d(np.arange(train.n_items), train.of(user))

    def _followed(self, place: int) -> Followed:
        user, validation = self.users[place], self.split.validation
        own = self.split.train.of(user)
        return Followed(
            id=str(self.split.data.users.ids[user]),
            count=len(own),
            latest=own[::-1][:LATEST_ITEMS].tolist(),
            held_out=[] if validation is None else validation.of(user).tolist(),
            candidates=len(self.candidates[place]),
        )

    def _list(self, scorer: Scorer, place: int) -> UserList:
        items = self.candidates[place]
        if len(items) == 0:
            return UserList(top=[])
        scores = scorer(self.users[place : place + 1], items)[0].numpy()
        is_held_out = np.isin(items, self.replay.users[place].held_out)
        order = np.lexsort((is_held_out, -scores))  # ties count against a held-out item
        found = UserList(top=items[order[:K]].tolist())
        if is_held_out.any():
            first = int(is_held_out[order].argmax())
            found.best_item = int(items[order[first]])
            found.best_rank = first + 1
        return found


def shares_of(terms: Tensors) -> Shares:
    """Each term is (users, items). What a term adds to all of a user's scores alike orders nothing, and is left out."""
    common, personal = {}, {}
    for name, term in terms.items():
        ordering = term.double() - term.double().mean(1, keepdim=True)
        common[name] = ordering.mean(0)  # (items,)
        personal[name] = ordering - common[name]  # (users, items)
    common_variance, of_common = _apportioned(common)
    personal_variance, of_personal = _apportioned(personal)
    variance = common_variance + personal_variance
    return Shares(
        personal=personal_variance / variance if variance > 0 else 0.0, of_personal=of_personal, of_common=of_common
    )


def _apportioned(parts: dict[str, Tensor]) -> tuple[float, dict[str, float]]:
    """The variance of the parts' sum, and each part's share of it: its covariance with the sum. Means are 0."""
    whole = sum(parts.values())
    covariances = {name: (part * whole).mean().item() for name, part in parts.items()}
    variance = sum(covariances.values())
    if not variance > NO_VARIANCE:
        return 0.0, dict.fromkeys(parts, 0.0)
    return variance, {name: covariance / variance for name, covariance in covariances.items()}
