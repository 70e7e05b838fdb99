"""Every number that the network computes for one user and one item."""

from typing import NamedTuple

import numpy as np
from torch import Tensor, nn

from tcncf.models.batch import Items, Users
from tcncf.models.layers import Concatenation, Tower
from tcncf.teaching.watched import Watched


class Pass(NamedTuple):
    """One channel's work on the pair."""

    layers: dict[str, np.ndarray]
    term: float  # what it adds to the logit


def trace(watched: Watched, user: int, item: int) -> dict[str, Pass]:
    network = watched.network
    users = Users(np.array([user]), watched.split.train, network.device)
    items = Items(np.array([[item]]), network.device)
    terms = network.terms(network(users, items))
    gmf, mlp, aip = (dict(network.channels[name].named_children()) for name in ("gmf", "mlp", "aip"))
    layers = {
        "gmf": _through_a_product(gmf["user_embedding"], gmf["item_embedding"], users, items),
        "mlp": _through_a_tower(mlp["user_embedding"], mlp["item_embedding"], mlp["tower"], users, items),
        "aip": _through_a_tower(aip["user_side"], aip["item_side"], aip["tower"], users, items),
    }
    return {name: Pass(layers[name], terms[name].item()) for name in layers}


def _through_a_product(of_user: nn.Module, of_item: nn.Module, users: Users, items: Items) -> dict[str, np.ndarray]:
    user = of_user(users).values.flatten()
    item = of_item(items).values.flatten()
    product = user * item
    return _as_arrays({"user": user, "film": item, "product": product, "sigmoid": product.sigmoid()})


def _through_a_tower(
    of_user: nn.Module, of_item: nn.Module, tower: nn.Module, users: Users, items: Items
) -> dict[str, np.ndarray]:
    assert isinstance(tower, Tower)
    user, item = of_user(users), of_item(items)
    layers = {"user": user.values, "film": item.values}
    for number, values in enumerate(tower.activations(Concatenation(user, item)), start=1):
        layers[f"ReLU {number}"] = values
    return _as_arrays(layers)


def _as_arrays(layers: dict[str, Tensor]) -> dict[str, np.ndarray]:
    return {name: values.flatten().numpy() for name, values in layers.items()}
