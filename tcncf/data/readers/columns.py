"""The usual names of columns, most telling first."""

import re
from collections.abc import Iterable

NAMES = {
    "user": "user customer client visitor member buyer shopper account reviewer reader listener student person uid "
    "cust session email",
    "item": "item movie product sku article asin isbn book artist track song film game business stockcode video "
    "course iid",
    "time": "timestamp datetime seconds time date eventtime createdat ts orderdate invoicedate purchasedate when day",
    "rating": "rating label score stars weight clicked click liked purchased target plays playcount",
    "event": "event eventtype action actiontype behavior behaviour behaviortype interaction interactiontype status",
    "title": "title name productname itemname movietitle booktitle producttitle description",
}


def plain(name: object) -> str:
    """`Customer ID`, `customerId` and RecBole's `customer_id:token` are all `customer`."""
    letters = re.sub(r"[\W_]", "", re.sub(r":(token|float)(_seq)?$", "", str(name).lower()))
    return re.sub(r"(?<=...)(id|no|number|key)$", "", letters)


def guess(role: str, names: Iterable[object]) -> str | None:
    def is_id(name: str) -> bool:
        return plain(name) != plain(name + "x")[:-1]

    # Given both `product` and `product_id`, the id is meant.
    plains = {plain(name): name for name in sorted(map(str, names), key=is_id)}
    usual = NAMES[role].split()
    if role in ("user", "item"):
        usual += [name + suffix for suffix in ("code", "name") for name in usual]
    return next((plains[name] for name in usual if name in plains), None)


def is_heading(cells: list[str]) -> bool:
    known = sum(guess(role, cells) is not None for role in NAMES) + ("id" in map(plain, cells))
    return known >= 2 and not any(re.fullmatch(r"[\d\s.,:/T-]*\d", cell) for cell in cells)
