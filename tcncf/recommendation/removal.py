"""How far a score falls without one item of a history, while all that the model knows of other users stays.

Each kind of channel reads a history in its own way, and so is asked in its own way. benchmarks/reasons.py measures
how well the sum agrees with fitting the user again, and with training again.
"""

from collections.abc import Collection

import numpy as np
import torch
from scipy import sparse
from scipy.special import expit, logsumexp, softmax

from tcncf.data.history import History
from tcncf.models.batch import Items
from tcncf.models.channels.aip import AIP
from tcncf.models.layers import Concatenation, Vectors
from tcncf.models.network import Network
from tcncf.models.rows import Rows
from tcncf.recommendation.people import PeopleScorer, Person
from tcncf.recommendation.terms import Terms, total_of

# Of a longer history than this, only the latest items and those most often chosen with the listed one are tried.
ALL_TRIED_UP_TO = 100
LATEST_TRIED = 10
NEAREST_TRIED = 15
# A user's vector is taken to have been fitted against this many negatives for each of their items.
NEGATIVES = 4


def removal_effects(
    scorer: PeopleScorer, person: Person, terms: Terms, items: np.ndarray, muted: Collection[str] = ()
) -> np.ndarray:
    """(the person's items, items), with 0 for an item that the model did not read. `terms` are the person's own."""
    effects = np.zeros((len(person.items), len(items)))
    if effects.size == 0:
        return effects

    def add(rows: slice | np.ndarray, by_channel: Terms) -> None:
        for name, effect in by_channel.items():
            if name not in muted:
                effects[rows] += effect

    if scorer.by_history is not None:
        add(slice(None), _by_rescoring(scorer, person, items))
    if scorer.by_identity is not None and person.user is not None:
        trained_on = scorer.data.history.of(person.user)
        rows = np.flatnonzero(np.isin(person.items, trained_on))
        add(rows, _by_recoding(scorer, person.user, person.items[rows], items))
        add(rows, _by_influence(scorer, person, terms, person.items[rows], items))
    if scorer.by_identity is not None and len(person.fresh):
        in_the_blend = scorer.like_minded(person.history).effects(person.fresh, items, person.user)
        scale = scorer.blend_scale(person)
        add(slice(-len(person.fresh), None), {name: scale * effect for name, effect in in_the_blend.items()})
    effects[person.items[:, None] == items] = 0  # nothing is its own reason
    return effects


def _by_rescoring(scorer: PeopleScorer, person: Person, items: np.ndarray) -> Terms:
    """For whatever reads the history itself: score it whole, and then without each item."""
    is_tried = _worth_trying(scorer.data.history, person.items, items)
    terms = scorer.terms_of_copies(person, _copies_for(is_tried), items)
    return {name: _falls(term, is_tried) for name, term in terms.items()}


@torch.no_grad()
def _by_recoding(scorer: PeopleScorer, user: int, own: np.ndarray, items: np.ndarray) -> Terms:
    """AIP reads a code of the history, which its autoencoder can make again without each item."""
    effects = {}
    for name, (aip, share) in _aip_channels(scorer).items():
        if aip.user_side.autoencoder is None or len(own) == 0:
            continue
        is_tried = _worth_trying(scorer.data.history, own, items)
        keeps = _copies_for(is_tried)
        copy, place = np.nonzero(keeps)
        chosen = sparse.csr_array((np.ones(len(copy)), (copy, own[place])), shape=(len(keeps), scorer.data.n_items))
        codes = aip.user_side.autoencoder(chosen)
        users = aip.user_side.joined(codes, aip.user_side.features[user].expand(len(codes), -1))

        no_codes = codes.new_zeros(len(aip.new_features), codes.shape[1])
        catalogue = torch.cat([aip.item_side.table(), aip.item_side.joined(no_codes, aip.new_features)])
        device = codes.device
        each_copy = Vectors(users, Rows(np.arange(len(users)), device))
        each_item = Vectors(catalogue, Items(items[:, None], device))
        term = share * aip.output(aip.tower(Concatenation(each_copy, each_item))).T.numpy()
        if not aip.scores_new_items:
            term[:, items >= scorer.data.n_items] = 0
        effects[name] = _falls(term, is_tried)
    return effects


def _by_influence(scorer: PeopleScorer, person: Person, terms: Terms, own: np.ndarray, items: np.ndarray) -> Terms:
    """For a vector that was learned for this user: one Newton step towards the vector that lacks each item.

    The user's scores are taken to be the average user's, plus a mixture of the ways in which a panel of users
    differs from it. The mixture has a Gaussian prior, and each of their items a softmax loss against unseen ones.
    """
    panel = scorer.panel(person.history)
    learned = [name for name in scorer.identity_terms if name not in _aip_channels(scorer)]
    n_items = scorer.data.n_items
    if not learned or len(own) in (0, n_items):
        return {}
    # What a channel makes of the user's latest items says nothing about how their earlier ones were learned.
    as_learned = scorer.average(person.history) | {name: terms[name] for name in scorer.identity_terms}
    scores = total_of({name: term[:n_items] for name, term in as_learned.items()})
    unseen = scores.copy()
    unseen[own] = -np.inf
    rivals = softmax(unseen).astype(np.float32)  # how likely each item is to be the negative that wins
    surprise = expit(logsumexp(unseen) + np.log(NEGATIVES / n_items) - scores[own])  # that a negative wins at all

    def ways(term: np.ndarray) -> np.ndarray:  # (panel, items)
        differences = (term - term.mean(0)) / len(term) ** 0.5
        return differences - (differences[:, :n_items] @ rivals)[:, None]

    by_channel = {name: ways(panel[name]) for name in learned}
    together = total_of(by_channel)[:, :n_items]
    curvature = np.eye(len(together)) + surprise.sum() * ((together * rivals) @ together.T)
    steps = np.linalg.solve(curvature, together[:, own] * surprise)  # (panel, own)
    return {name: steps.T @ channel_ways[:, items] for name, channel_ways in by_channel.items()}


def _aip_channels(scorer: PeopleScorer) -> dict[str, tuple[AIP, float]]:
    """Each with its share in the fusion."""
    network = scorer.by_identity
    if not isinstance(network, Network):
        return {}
    channels = zip(network.channels.items(), network.shares.tolist(), strict=True)
    return {name: (channel, share) for (name, channel), share in channels if isinstance(channel, AIP)}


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


def _copies_for(is_tried: np.ndarray) -> np.ndarray:  # (copies, own)
    """Which items each copy of a history keeps: the first all of them, and each other all but one that is tried."""
    tried = np.flatnonzero(is_tried.any(1))
    keeps = np.ones((1 + len(tried), len(is_tried)), bool)
    keeps[1 + np.arange(len(tried)), tried] = False
    return keeps


def _falls(term: np.ndarray, is_tried: np.ndarray) -> np.ndarray:  # (copies, items) -> (own, items)
    falls = np.zeros(is_tried.shape)
    falls[is_tried.any(1)] = term[0] - term[1:]
    return np.where(is_tried, falls, 0)
