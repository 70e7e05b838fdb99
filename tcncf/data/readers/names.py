"""The usual names of columns."""

import re
from collections.abc import Iterable

from tcncf.data.readers.formats import recbole

# What people write for a missing value.
GAPS = ["", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "-", "?", "\\n", "0000-00-00", "0000-00-00 00:00:00"]

_ID = "(id|no|nr|num|number|key|idx|uuid)"
_USER = "(customer|client|visitor|member|buyer|shopper|reviewer|reader|listener|student|person|player|cust)"
_ITEM = "(movie|product|article|book|artist|track|song|film|game|business|video|course|anime|recipe|album|app)"
_ORDER = "(order|invoice|transaction|basket|receipt)"

# For each role, patterns for a name in lower case without punctuation, the most telling first.
PATTERNS = {
    "user": [
        f"user{_ID}",
        "user",
        f"{_USER}{_ID}|uid",
        _USER,
        f"(user|{_USER})(code|name|email|uniqueid)",
        f"account{_ID}?",
        f"session{_ID}?",
        "email",
    ],
    "item": [
        f"item{_ID}",
        "item",
        f"{_ITEM}{_ID}|(sku|asin|isbn){_ID}?|stockcode|iid",
        f"(item|{_ITEM})code|.+sku|parentasin|isbn1[03]",
        _ITEM,
        f"(line)?(item|{_ITEM})(name|title)",
        f"(item|{_ITEM})description",
    ],
    "time": ["timestamp|datetime|date|time|ts|eventtime|createdat|(order|invoice|purchase)date", "when|day"],
    "clock": [f"({_ORDER}|purchase|event)?time|timeofday|clock|hour"],
    "rating": [
        "rating",
        "label",
        "score|stars|overall|(user|book|movie|star)rating",
        "(is|has|was)?(click|clicked|like|liked|purchased|bought)|target",
        "weight|plays|playcount",
    ],
    "event": ["event(type|name)?", "(action|behaviou?r|interaction)(type)?", f"{_ORDER}?status"],
    "quantity": ["(line)?(item|order)?(quantity|qty)(ordered)?|units"],
    "title": ["title", "name", f"(line)?(item|{_ITEM})(name|title)", f"(item|{_ITEM})?description"],
    "id": ["id"],
    "order": [f"{_ORDER}{_ID}?"],
}


def plain(name: str) -> str:
    """`Customer ID`, `customerId` and RecBole's `customer_id:token` are all `customerid`."""
    return re.sub(r"[\W_]", "", recbole.without_type(name).lower())


def named(role: str, names: Iterable[str]) -> list[str]:
    """The names that suit a role best. There is more than one only where they suit it equally."""
    plains = {name: plain(name) for name in names}
    for pattern in PATTERNS[role]:
        if found := [name for name, letters in plains.items() if re.fullmatch(pattern, letters)]:
            return found
    return []


def first_named(role: str, names: Iterable[str]) -> str | None:
    return next(iter(named(role, names)), None)


def is_id(name: str) -> bool:
    return bool(re.search(r"(?i:[\W_]id)$|[a-z]I[dD]$", recbole.without_type(name)))


def is_heading(cells: list[str]) -> bool:
    """Whether two cells are usual names of columns, and none is a number or a date."""
    known = {name for role in PATTERNS for name in named(role, cells)}
    return len(known) >= 2 and not any(re.fullmatch(r"[\d\s.,:/TZ-]*\d", cell) for cell in cells)
