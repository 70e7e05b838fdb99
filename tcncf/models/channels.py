"""The channels. Each turns users and items into a logit of its own.

Shapes: B users in a batch, n items for each of them, U users and I items in all, d a layer's width.
A user's side is computed once for all n items, and the items' side once for the whole table.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn

from tcncf.data.history import History
from tcncf.models.layout import ATTRIBUTE_WIDTH, TIME_DECAYS, TIME_WINDOW
from tcncf.models.lookup import EveryRow, Rows, relu_

Items = Rows | EveryRow


@dataclass(frozen=True)
class Users:
    """A batch of users, each at a moment: a row of `history`, of which only earlier rows may be read."""

    rows: Rows
    history: History
    moments: np.ndarray


class Table(nn.Module):
    """Called with no arguments, gives a vector for every user, or for every item."""

    def penalty(self, random: np.random.Generator) -> Tensor | float:
        """A loss of the table's own, added to every batch's."""
        return 0.0


class Embedding(Table):
    def __init__(self, rows: int, width: int) -> None:
        super().__init__()
        self.embedding = nn.Parameter(torch.zeros(rows, width))

    def forward(self) -> Tensor:
        return self.embedding


class Auxiliary(Table):
    """What AIP knows of every user, or every item: the autoencoder's code and an attribute vector."""

    codes: Tensor
    features: Tensor

    def __init__(self, features: np.ndarray, code_width: int) -> None:
        super().__init__()
        self.register_buffer("codes", torch.zeros(len(features), code_width))
        self.register_buffer("features", torch.from_numpy(features), persistent=False)
        self.project = nn.Linear(features.shape[1], ATTRIBUTE_WIDTH, bias=False) if features.shape[1] else None

    def forward(self) -> Tensor:
        return torch.cat([self.codes, self.project(self.features)], 1) if self.project else self.codes


class Channel(nn.Module):
    """A dot product of a user's vector and an item's, unless a subclass says otherwise."""

    is_dot_product = True

    def __init__(self, user_table: Table, item_table: Table) -> None:
        super().__init__()
        self.user_table, self.item_table = user_table, item_table
        self.bias = nn.Parameter(torch.zeros(()))

    def users(self, users: Users) -> Tensor:  # (B, d)
        return users.rows.take(self.user_table())

    def items(self) -> Tensor:  # (I, d)
        return self.item_table()

    def forward(self, user: Tensor, table: Tensor, items: Items) -> Tensor:  # (n, B)
        return items.dot(table, user) + self.bias


class GMF(Channel):
    """Generalised matrix factorisation: h . (p * q), computed as (h * p) . q."""

    def __init__(self, user_table: Table, item_table: Table, width: int) -> None:
        super().__init__(user_table, item_table)
        self.output = nn.Parameter(torch.ones(width))

    def users(self, users: Users) -> Tensor:
        return super().users(users) * self.output


class SigmoidGMF(Channel):
    """The paper's GMF: h . sigmoid(p * q)."""

    is_dot_product = False

    def __init__(self, user_table: Table, item_table: Table, width: int) -> None:
        super().__init__(user_table, item_table)
        self.output = nn.Parameter(torch.ones(width))

    def forward(self, user: Tensor, table: Tensor, items: Items) -> Tensor:
        # The sigmoid is 1/2 + x/4 near zero. Undoing that lets both kinds of GMF learn at one rate.
        weights = 4 * self.output
        return (items.take(table) * user).sigmoid_() @ weights + (self.bias - weights.sum() / 2)


class MF(Channel):
    """p . q + a bias each, which ride along as two more coordinates."""

    def __init__(self, user_table: Table, item_table: Table, users: int, items: int) -> None:
        super().__init__(user_table, item_table)
        self.user_bias = nn.Parameter(torch.zeros(users, 1))
        self.item_bias = nn.Parameter(torch.zeros(items, 1))

    def users(self, users: Users) -> Tensor:
        bias = users.rows.take(self.user_bias)
        return torch.cat([super().users(users), bias, torch.ones_like(bias)], 1)

    def items(self) -> Tensor:
        return torch.cat([super().items(), torch.ones_like(self.item_bias), self.item_bias], 1)


class Tower(Channel):
    """ReLU layers over [user, item]: the MLP on embeddings, and AIP on auxiliary vectors."""

    is_dot_product = False

    def __init__(self, user_table: Table, item_table: Table, inputs: tuple[int, int], widths: tuple[int, ...]) -> None:
        super().__init__(user_table, item_table)
        # W [user, item] = W1 user + W2 item, so the first layer never has to see a pair.
        self.first_of_user = nn.Linear(inputs[0], widths[1])
        self.first_of_item = nn.Linear(inputs[1], widths[1], bias=False)
        self.layers = nn.ModuleList(nn.Linear(*shape) for shape in pairwise(widths[1:]))
        self.output = nn.Linear(widths[-1], 1, bias=False)

    def users(self, users: Users) -> Tensor:
        distinct, places = users.rows.distinct
        return places.take(self.first_of_user(distinct.take(self.user_table())))

    def items(self) -> Tensor:
        return self.first_of_item(self.item_table())

    def activations(self, user: Tensor, table: Tensor, items: Items) -> list[Tensor]:
        hidden = [relu_(items.plus(table, user)).flatten(0, 1)]  # (n * B, d)
        for layer in cast(list[nn.Linear], self.layers):
            hidden.append(relu_(layer(hidden[-1])))
        return hidden

    def forward(self, user: Tensor, table: Tensor, items: Items) -> Tensor:
        last = self.activations(user, table, items)[-1]
        return (last @ self.output.weight[0] + self.bias).view(-1, len(user))


class Time(Channel):
    """Recency-weighted sums of the last items, a small tower, and a dot product with the next item."""

    recency: Tensor

    def __init__(self, items: int, widths: tuple[int, ...]) -> None:
        # The user's side is a table of items too; its last row stands for "nothing yet".
        super().__init__(Table(), Embedding(items, widths[-1]))
        self.recent_table = Embedding(items + 1, widths[-1])
        self.item_bias = nn.Parameter(torch.zeros(items, 1))
        weights = torch.tensor(TIME_DECAYS)[:, None, None] ** torch.arange(TIME_WINDOW)[:, None]
        self.register_buffer("recency", weights / weights.norm(dim=1, keepdim=True))
        sums, hidden, last = widths
        self.tower = nn.Sequential(nn.Linear(sums, hidden), nn.ReLU(inplace=True), nn.Linear(hidden, last))

    def users(self, users: Users) -> Tensor:
        earlier = users.history.before(users.rows.array, users.moments, TIME_WINDOW)
        recent = Rows(earlier, self.recency.device)  # (window, B)
        sums = [recent.blend(self.recent_table(), weights) for weights in self.recency]  # each (B, d)
        vector = sum(sums) / len(sums) + self.tower(torch.cat(sums, 1))
        return nn.functional.pad(vector, (0, 1), value=1.0)

    def items(self) -> Tensor:
        return torch.cat([super().items(), self.item_bias], 1)
