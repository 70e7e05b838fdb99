"""Whether the reasons given for a trained user's list are true, as Markdown tables.

python benchmarks/reasons.py refit sample --models tcncf,ncf,mf
python benchmarks/reasons.py retrain sample --models tcncf,ease
"""

import copy
from typing import Any

import numpy as np
import pandas as pd
import torch
import typer
from lists import K, print_row, rows_of, trained, with_rows
from measure import in_new_workspace
from scipy import sparse
from scipy.stats import spearmanr

import tcncf
from tcncf.models.batch import Items, Users
from tcncf.recommendation.removal import NEGATIVES, removal_effects

REFITTED_USERS = 20
MAX_REFITTED_ITEMS = 80
SAMPLED_RIVALS = 200
STEPS = 50
RATE = 0.03
RETRAINED_USERS = 1000

cli = typer.Typer(add_completion=False)


@cli.command()
def refit(source: str, models: str = "tcncf,ncf,mf", epochs: int = 0, seed: int = 0) -> None:
    """Fits users with short histories to the frozen network by gradient descent, without each item in turn.

    It is for networks of GMF, MLP and AIP. Channels that read the history itself need no such check.
    """
    data = tcncf.load(source)
    print_row("Model", "Rank correlation of the effects", "First reasons", "That are among the refit's top three")
    for model in models.split(","):
        recommender = trained(data, model, epochs)
        train = recommender.split.train
        users = np.random.default_rng(seed).permutation(np.flatnonzero(train.counts <= MAX_REFITTED_ITEMS))
        correlations, agrees = [], []
        for user in users[:REFITTED_USERS].tolist():
            ranking = recommender.for_user(data.users.ids[user])
            own, best = train.of(user), ranking.best(K)
            true = _refitted_effects(recommender, user, best)
            ours = removal_effects(ranking.scorer, ranking.person, ranking.terms, best)[: len(own)]
            for column, named in enumerate(ranking.because(best)):
                correlations.append(spearmanr(ours[:, column], true[:, column]).statistic)
                if len(named):
                    agrees.append(named.index[0] in own[np.argsort(-true[:, column])[:3]])
        print_row(model, f"{np.mean(correlations):.2f}", len(agrees), f"{np.mean(agrees):.0%}")


@cli.command()
def retrain(source: str, models: str = "tcncf,ease", epochs: int = 0, seed: int = 0) -> None:
    """Takes from each user the reasons for one listed item, or as many random items, and trains again from nothing.

    A fall is the factor by which that item's rank grows: a geometric mean over users, with its 95% interval.
    """
    data = tcncf.load(source)
    rows = rows_of(data)
    pairs = pd.MultiIndex.from_frame(rows[["user", "item"]])
    print_row("Model", "Listed items with a reason", "Users", "Fall without the reasons, over that without any items")
    for model in models.split(","):
        cases, share = _cases(trained(data, model, epochs, split="none"), np.random.default_rng(seed))
        falls = np.zeros(len(cases))
        # Each training takes the reasons from half of the users, so that its own luck counts for neither side.
        is_even = np.arange(len(cases)) % 2 == 0
        for loses_reasons in (is_even, ~is_even):
            taken = cases["reasons"].where(loses_reasons, cases["any"])
            kept = rows[~pairs.isin(list(taken.explode().items()))]
            retrained = trained(with_rows(data, kept), model, epochs, split="none")
            ranks = [_rank(retrained, user, item, taken[user]) for user, item in cases["listed"].items()]
            falls += np.where(loses_reasons, 1, -1) * np.log(ranks)
        margin = 1.96 * falls.std() / len(falls) ** 0.5
        low, mean, high = np.exp(falls.mean() + np.array([-margin, 0, margin]))
        print_row(model, f"{share:.0%}", len(cases), f"{mean:.2f} ({low:.2f} to {high:.2f})")


def _refitted_effects(recommender: Any, user: int, items: np.ndarray) -> np.ndarray:  # (own, items)
    """Copies of the user take over the first users' rows, in a copy of the network. The prior is Gaussian."""
    network = copy.deepcopy(recommender.model)
    train = recommender.split.train
    own = train.of(user)
    keeps = np.vstack([np.ones(len(own), bool), ~np.eye(len(own), dtype=bool)])
    copies = Users(np.arange(len(keeps)), train, network.device)
    if "aip" in network.channels:
        side = network.channels["aip"].user_side
        copy_of, place = np.nonzero(keeps)
        chosen = sparse.csr_array((np.ones(len(place)), (copy_of, own[place])), shape=(len(keeps), train.n_items))
        side.codes[: len(keeps)] = side.autoencoder(chosen)
        side.features[: len(keeps)] = side.features[user].clone()

    tables = [table for table in network.parameters() if table.requires_grad and table.shape[:1] == (train.n_users,)]
    vectors = torch.cat([table.detach() for table in tables], dim=1)
    variances, axes = torch.linalg.eigh(vectors.T.cov())
    spread = (axes * variances.clamp(min=0).sqrt()).T
    position = torch.zeros(len(keeps), vectors.shape[1], requires_grad=True)  # in standard deviations

    def install() -> None:
        moved = vectors.mean(0) + position.detach() @ spread
        for table, part in zip(tables, moved.split([table.shape[1] for table in tables], dim=1), strict=True):
            table.data[: len(keeps)] = part

    # Rivals are drawn by popularity, and weighted to stand for NEGATIVES uniform ones.
    chances = np.where(np.isin(np.arange(train.n_items), own), 0, (train.item_counts + 1) ** 0.75)
    chances /= chances.sum()
    rivals = np.random.default_rng(user).choice(train.n_items, SAMPLED_RIVALS, p=chances)
    log_weights = torch.tensor(np.log(NEGATIVES / (train.n_items * SAMPLED_RIVALS * chances[rivals]))).float()
    met = Items(np.concatenate([own, rivals])[:, None], network.device)
    optimiser = torch.optim.SGD([position], lr=RATE, momentum=0.8)
    for step in range(STEPS):
        install()
        positives, negatives = network(copies, met).total.split([len(own), SAMPLED_RIVALS])
        rival = (negatives + log_weights[:, None]).logsumexp(0)
        loss = (torch.nn.functional.softplus(rival - positives) * torch.from_numpy(keeps.T)).sum()
        gradients = torch.cat([gradient[: len(keeps)] for gradient in torch.autograd.grad(loss, tables)], dim=1)
        position.grad = gradients @ spread.T + position.detach()
        optimiser.param_groups[0]["lr"] = RATE * (1 - step / STEPS)
        optimiser.step()
    install()
    scores = network(copies, Items(items[:, None], network.device)).total.T.detach().numpy()
    return scores[0] - scores[1:]


def _cases(recommender: Any, random: np.random.Generator) -> tuple[pd.DataFrame, float]:
    """For each user, one listed item that has reasons; and the share of listed items that have any."""
    cases = {}
    has_reasons: list[bool] = []
    for user in random.permutation(recommender.data.users.ids)[:RETRAINED_USERS]:
        ranking = recommender.for_user(user)
        top = ranking.top(K, because=True)
        is_explained = top["because"].map(bool)
        has_reasons.extend(is_explained)
        if not is_explained.any():
            continue
        listed = top[is_explained].sample(random_state=random).iloc[0]
        if len(listed["because"]) < len(ranking.history):
            any_items = ranking.items.ids[random.choice(ranking.history, len(listed["because"]), replace=False)]
            cases[user] = {"listed": listed["id"], "reasons": listed["because"], "any": any_items.tolist()}
    return pd.DataFrame.from_dict(cases, orient="index"), float(np.mean(has_reasons))


def _rank(recommender: Any, user: str, item: str, taken: list[str]) -> int:
    """The items that were taken from the user do not compete."""
    ranking = recommender.for_user(user, without=taken, quiet=True)
    if item not in ranking.items.ids:
        return len(ranking.items)
    return ranking.rank(ranking.items.index_of(item))


if __name__ == "__main__":
    in_new_workspace(cli)
