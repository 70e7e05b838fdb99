"""Reading a column as ids, numbers or moments, however they are spelled."""

import warnings
from collections.abc import Callable

import numpy as np
import pandas as pd
from pandas.api import types

from tcncf.core.errors import UserError
from tcncf.data.attributes import LIST_SEPARATOR

_GAPS = ["", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "-", "?", "\\n"]
_TRUTHS = {"true": "1", "yes": "1", "y": "1", "false": "0", "no": "0", "n": "0"}
_DAY_AND_MONTH = r"^(\d{1,2})[./-](\d{1,2})[./-](\d{4}|\d{2})\b"


class AmbiguousDates(UserError):
    pass


def ids(column: pd.Series) -> pd.Series:
    """Text, missing where empty. `NA` is an id like any other."""
    if types.is_float_dtype(column) and (column.dropna() % 1 == 0).all():
        if (column.abs() > 2**53).any():
            raise UserError(f"The ids in {column.name!r} are floating-point numbers that have lost digits.")
        column = column.astype("Int64")
    if types.is_integer_dtype(column):
        return column
    text = column.astype("str").str.strip()
    text = text.mask(text == "")
    # A column of whole numbers that has been through floating point: 12.0 for 12, all the way down.
    return text.str.removesuffix(".0") if text.dropna().str.fullmatch(r"\d+\.0").all() else text


def texts(column: pd.Series) -> pd.Series:
    """Text, missing where it marks a gap. Lists are joined."""
    if column.dtype == object:
        column = column.map(lambda cell: LIST_SEPARATOR.join(map(str, cell)) if types.is_list_like(cell) else cell)
    text = column.astype("str").str.strip()
    return text.mask(text.str.lower().isin(_GAPS))


def numbers(column: pd.Series) -> pd.Series:
    if types.is_numeric_dtype(column):
        return column.astype(float).replace([np.inf, -np.inf], np.nan)
    if column.dtype == "str" and column.str.fullmatch(r"\d{1,19}").all():  # timestamps: too many to take one by one
        return _numeric_text(column)
    return _each_distinct(column, _numbers)


def seconds(column: pd.Series, day_first: bool | None) -> pd.Series:
    """Seconds since 1970 for dates; other numbers only give an order, and stay as they are."""
    if types.is_datetime64_any_dtype(column):
        return _since_1970(pd.to_datetime(column, utc=True))
    if not _numeric_text(texts(column.head(1000)).dropna()).notna().all() or column.head(1000).eq("").all():
        return _each_distinct(column, lambda distinct: _dates(distinct, day_first))
    values = numbers(column)
    if values.dropna().between(19_000_101, 21_001_231).all():
        dates = pd.to_datetime(values, format="%Y%m%d", errors="coerce", utc=True)
        if dates.count() == values.count():
            return _since_1970(dates)
    for _ in ("nanoseconds", "microseconds", "milliseconds"):
        values = values.where(values < 1e11, values / 1000)
    return values


def is_ambiguous(column: pd.Series) -> bool:
    """Whether the dates could have either the day or the month first."""
    if column.dtype != "str" or not column.head(1000).str.match(_DAY_AND_MONTH).any():
        return False
    try:
        seconds(column, day_first=None)
    except UserError as error:
        return isinstance(error, AmbiguousDates)
    return False


def _each_distinct(column: pd.Series, parse: Callable[[pd.Series], pd.Series]) -> pd.Series:
    codes, distinct = pd.factorize(column if column.dtype == "str" else texts(column))
    text = texts(pd.Series(distinct, name=column.name)).dropna()
    parsed = parse(text).reindex(range(len(distinct) + 1)).to_numpy(float)
    return pd.Series(parsed[codes], column.index, name=column.name)


def _numeric_text(text: pd.Series) -> pd.Series:
    """Missing where a value is not a number."""
    if text.str.fullmatch(r"-?\d+(\.\d+)?").all():
        return text.astype("double[pyarrow]").astype(float)
    text = (
        text.str.normalize("NFKC").str.lower().replace(_TRUTHS).str.replace("[\\s\u00a0\u202f'’$€£¥%]", "", regex=True)
    )
    text = text.str.replace("\u2212", "-").str.replace(r"^\((.*)\)$", r"-\1", regex=True)
    in_thousands = text.str.fullmatch(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")
    if (text.str.contains(",") & ~in_thousands).any():
        valid = text.str.fullmatch(r"[-+]?(\d+|\d{1,3}(\.\d{3})+)?(,\d+)?(e[-+]?\d+)?")
        text = text.where(valid).str.replace(".", "").str.replace(",", ".")
    return pd.to_numeric(text.str.replace(",", ""), errors="coerce").replace([np.inf, -np.inf], np.nan)


def _numbers(text: pd.Series) -> pd.Series:
    return _complete(_numeric_text(text), text, "a number")


def _dates(text: pd.Series, day_first: bool | None) -> pd.Series:
    original, parts = text, text[text.str.match(_DAY_AND_MONTH)].str.extract(_DAY_AND_MONTH)
    if len(parts):
        first, second = parts[0].astype(int), parts[1].astype(int)
        if day_first is None:
            day_first = bool((first > 12).any())
            if not day_first and (second <= 12).all() and (first != second).any():
                raise AmbiguousDates(
                    f"In the column {text.name!r}, {text[(first != second).idxmax()]!r} could have the day or the "
                    "month first; say which (--day-first or --month-first)."
                )
        day, month = (first, second) if day_first else (second, first)
        century = parts[2].map(lambda year: "" if len(year) == 4 else "19" if year > "68" else "20")
        date = century + parts[2] + "-" + month.astype("str").str.zfill(2) + "-" + day.astype("str").str.zfill(2)
        rest = text[parts.index].str.replace(_DAY_AND_MONTH + ",?", "", regex=True)
        text = text.mask(text.index.isin(parts.index), (date + rest).where(month <= 12, "?"))
    moments = _since_1970(pd.to_datetime(text, format="ISO8601", errors="coerce", utc=True))
    # The slow parser reads almost anything, so it is given only what has a year in it.
    spelled = text[moments.isna() & text.str.contains(r"\d{4}|[A-Za-z]{3}\W+\d\d")]
    with warnings.catch_warnings(action="ignore"):
        slow = pd.to_datetime(spelled, format="mixed", errors="coerce", utc=True)
    return _complete(moments.fillna(_since_1970(slow)), original, "a date")


def _since_1970(moments: pd.Series) -> pd.Series:
    return (moments - pd.Timestamp(0, unit="s", tz="UTC")).dt.total_seconds()


def _complete(parsed: pd.Series, text: pd.Series, kind: str) -> pd.Series:
    if parsed.isna().any():
        wrong = text[parsed.isna()].iloc[0][:60]
        raise UserError(
            f"In the column {text.name!r}, {wrong!r} is not {kind}; mend it, or use another column or none."
        )
    return parsed
