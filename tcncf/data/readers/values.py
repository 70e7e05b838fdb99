"""Reading a column as ids, texts or numbers, however they are spelled."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from pandas.api import types

from tcncf.core.errors import UserError
from tcncf.data.attributes import LIST_SEPARATOR
from tcncf.data.readers.names import GAPS
from tcncf.data.readers.options import Question, control

LARGEST_EXACT_FLOAT = 2**53
_TRUTHS = {"true": "1", "yes": "1", "y": "1", "false": "0", "no": "0", "n": "0"}
_AROUND_NUMBERS = "[\\s\u00a0\u202f'’$€£¥%]"
_WITH_POINT = r"[-+]?(\d+|[1-9]\d{0,2}(,\d{3})+)?(\.\d*)?(e[-+]?\d+)?"
_WITH_COMMA = r"[-+]?(\d+|[1-9]\d{0,2}(\.\d{3})+)?(,\d+)?(e[-+]?\d+)?"


def ids(column: pd.Series) -> pd.Series:
    """Text, missing where empty. `NA` is an id like any other."""
    if types.is_float_dtype(column) and (column.dropna() % 1 == 0).all():
        if (column.abs() > LARGEST_EXACT_FLOAT).any():
            raise UserError(f"The ids in {column.name!r} are floating-point numbers that have lost digits.")
        column = column.astype("Int64")
    if column.dtype == object and column.map(types.is_list_like).any():
        raise UserError(f"The column {column.name!r} holds lists; give one row for each user and item.")
    codes, distinct = pd.factorize(column)
    text = as_text(pd.Series(distinct)).str.strip()
    text = text.mask(text == "")
    rounded = text[text.str.fullmatch(r"\d([.,]\d+)?[eE]\+\d+")]
    if len(rounded):
        raise UserError(
            f"A spreadsheet has rounded the ids in {column.name!r} to the like of {rounded.iloc[0]!r}; export them "
            "again with that column formatted as text."
        )
    # A column of whole numbers that has been through floating point: 12.0 for 12, all the way down.
    if text.dropna().str.fullmatch(r"\d+\.0").all():
        text = text.str.removesuffix(".0")
    return pd.Series(pd.Categorical(text).take(codes, allow_fill=True), column.index, name=column.name)


def texts(column: pd.Series) -> pd.Series:
    """Text, missing where it marks a gap. Lists are joined."""
    if column.dtype == object:
        column = column.map(lambda cell: LIST_SEPARATOR.join(map(str, cell)) if types.is_list_like(cell) else cell)
    text = as_text(column).str.strip()
    return text.mask(text.str.lower().isin(GAPS))


def numbers(column: pd.Series, decimal_comma: bool | None = None) -> pd.Series:
    """Missing where a cell is a gap or is not a number; `unread` tells the two apart."""
    if types.is_numeric_dtype(column):
        return column.astype(float).replace([np.inf, -np.inf], np.nan)
    if column.dtype == "str" and column.str.fullmatch(r"\d{1,19}").all():  # timestamps: too many to take one by one
        return column.astype("double[pyarrow]").astype(float)
    return each_distinct(column, lambda text: _numbers(text, decimal_comma))


def unread(column: pd.Series, parsed: pd.Series) -> pd.Series:
    """The cells that hold something, of which nothing was made."""
    return texts(column[parsed.isna().to_numpy()]).dropna()


def are_numbers(column: pd.Series) -> bool:
    if types.is_datetime64_any_dtype(column):
        return False
    for decimal_comma in (False, True):
        parsed = numbers(column, decimal_comma)
        if parsed.notna().any() and unread(column, parsed).empty:
            return True
    return False


def each_distinct(column: pd.Series, parse: Callable[[pd.Series], pd.Series]) -> pd.Series:
    """Parse each distinct text once. Gaps stay missing."""
    codes, distinct = pd.factorize(column if column.dtype == "str" else texts(column))
    text = texts(pd.Series(distinct, name=column.name)).dropna()
    # One more place, which stays missing, for the code -1.
    parsed = parse(text).reindex(range(len(distinct) + 1)).to_numpy(float)
    return pd.Series(parsed[codes], column.index, name=column.name)


def as_text(column: pd.Series) -> pd.Series:
    """Bytes that are not text, such as UUIDs, are spelled in hexadecimal."""
    if types.infer_dtype(column) != "bytes":
        return column.astype("str")
    decoded = column.map(lambda cell: cell.decode(errors="replace"), na_action="ignore")
    is_text = all(cell.isprintable() and "\ufffd" not in cell for cell in decoded.dropna())
    return (decoded if is_text else column.map(bytes.hex, na_action="ignore")).astype("str")


def _numbers(spelled: pd.Series, decimal_comma: bool | None) -> pd.Series:
    text = spelled.str.normalize("NFKC").str.lower().replace(_TRUTHS).str.replace(_AROUND_NUMBERS, "", regex=True)
    text = text.str.replace("\u2212", "-").str.replace(r"^\((.*)\)$", r"-\1", regex=True)
    fits_point, fits_comma = text.str.fullmatch(_WITH_POINT), text.str.fullmatch(_WITH_COMMA)
    if fits_point.sum() != fits_comma.sum():
        decimal_comma = fits_comma.sum() > fits_point.sum()
    elif decimal_comma is None:
        # 1.200 beside 2.500 differs from the truth at most in scale. Beside 950, it may differ in order.
        dotted = spelled[fits_point & fits_comma & text.str.contains(".", regex=False)]
        if len(dotted) and text.str.fullmatch(r"-?\d+").any():
            raise Question(
                f"In the column {spelled.name!r}, the point in {dotted.iloc[0]!r} could mark thousands or decimals; "
                f"give {control('decimal_comma', True)} for thousands, or {control('decimal_comma', False)}.",
                "decimal_comma",
            )
    if decimal_comma:
        text = text.where(fits_comma).str.replace(".", "").str.replace(",", ".")
    else:
        text = text.where(fits_point).str.replace(",", "")
    return pd.to_numeric(text, errors="coerce").replace([np.inf, -np.inf], np.nan)
