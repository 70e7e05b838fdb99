"""Why an item is listed: the items of a history whose removal lowers a score most."""

from collections.abc import Collection

import numpy as np

from tcncf.data.history import History
from tcncf.recommendation.people import PeopleScorer, Person
from tcncf.recommendation.terms import Terms

# Of a longer history than this, only the latest items and those most often chosen with the listed one are tried.
ALL_TRIED_UP_TO = 60
LATEST_TRIED = 10
NEAREST_TRIED = 12
MAX_REASONS = 3
# A reason stands out from the rest of the history: it has this share of all the effects, or this many times their
# root mean square.
SHARE_OF_ALL = 0.15
TIMES_THE_USUAL = 2.0
# It is also comparable with the strongest reason,
SHARE_OF_STRONGEST = 0.6
# and large enough to matter, beside the drop from the top of the person's list to its hundredth place.
SHARE_OF_DROP = 0.02
DROP_PLACES = 100


def removal_effects(scorer: PeopleScorer, person: Person, items: np.ndarray, muted: Collection[str]) -> np.ndarray:
    """(the person's items, items): how far each score falls without each of the person's items.

    It is 0 for an item that the model did not read.
    """
    effects = np.zeros((len(person.items), len(items)))
    if len(person.items) == 0 or len(items) == 0:
        return effects
    by_channel: Terms = {}
    if scorer.by_history is not None:
        by_channel |= _by_rescoring(scorer, person, items)
    if scorer.by_identity is not None:
        by_channel |= _in_the_blend(scorer, person, items)
    for name, effect in by_channel.items():
        if name not in muted:
            effects += effect
    effects[person.items[:, None] == items] = 0  # nothing is its own reason
    return effects


def standing_out(effects: np.ndarray, scores: np.ndarray) -> list[np.ndarray]:
    """For each column of `effects`, the rows worth naming, strongest first. `scores` are those of unseen items."""
    if len(effects) == 0 or len(scores) == 0:
        return [np.array([], int) for _ in effects.T]
    matters = SHARE_OF_DROP * np.ptp(np.sort(scores)[-DROP_PLACES:])
    reasons = []
    for effect in effects.T:
        stands_out = min(SHARE_OF_ALL * np.abs(effect).sum(), TIMES_THE_USUAL * np.sqrt(np.mean(effect**2)))
        least = max(stands_out, SHARE_OF_STRONGEST * effect.max(), matters)
        strongest = np.argsort(-effect, kind="stable")[:MAX_REASONS]
        reasons.append(strongest[effect[strongest] > least])
    return reasons


def _by_rescoring(scorer: PeopleScorer, person: Person, items: np.ndarray) -> Terms:
    """Scores a whole copy of the person, and for each item that is tried a copy without it."""
    own = person.items
    is_tried = _worth_trying(scorer.data.history, own, items)
    tried = np.flatnonzero(is_tried.any(1))
    keeps = np.ones((1 + len(tried), len(own)), bool)
    keeps[1 + np.arange(len(tried)), tried] = False
    effects = {}
    for name, term in scorer.terms_of_copies(person, keeps, items).items():
        effect = np.zeros(is_tried.shape)
        effect[tried] = term[0] - term[1:]
        effects[name] = np.where(is_tried, effect, 0)
    return effects


def _worth_trying(train: History, own: np.ndarray, items: np.ndarray) -> np.ndarray:  # (own, items)
    if len(own) <= ALL_TRIED_UP_TO:
        return np.ones((len(own), len(items)), bool)
    is_tried = np.zeros((len(own), len(items)), bool)
    is_tried[-LATEST_TRIED:] = True
    is_new = items >= train.n_items
    is_tried[:, is_new] = True  # nobody has chosen them with anything

    known = np.flatnonzero(~is_new)
    together = train.by_item[own] @ train.by_item[items[known]].T.toarray()
    cosine = together / np.sqrt(np.maximum(train.item_counts[own], 1))[:, None]  # but for a factor in each column
    nearest = np.argsort(-cosine, axis=0, kind="stable")[:NEAREST_TRIED]
    is_tried[nearest, known] = True
    return is_tried


def _in_the_blend(scorer: PeopleScorer, person: Person, items: np.ndarray) -> Terms:
    """These channels never read a user's held-out items."""
    was_read = np.isin(person.items, person.items_in(scorer.data.history))
    scale = scorer.blend_scale(person)
    effects = scorer.like_minded(person.history).effects(person.items, items, person.user)
    return {name: np.where(was_read[:, None], scale * effect, 0) for name, effect in effects.items()}
