"""Reading a column as moments. One format holds for the whole column."""

import pandas as pd
import pyarrow as pa
from pandas.api import types

from tcncf.core.errors import option
from tcncf.data.dataset import EARLIEST_DATE, LATEST_DATE
from tcncf.data.readers import values
from tcncf.data.readers.options import NO_COLUMN, Question, control

MINUTE, HOUR = 60, 3600
# Formats for a date without its punctuation, weekday and time of day.
DAY_FIRST = ["%d %m %Y", "%d %m %y"]
MONTH_FIRST = ["%m %d %Y", "%m %d %y"]
CLEAR = ["%Y %m %d", "%Y %b %d", "%d %b %Y", "%b %d %Y", "%d %b %y", "%b %d %y", "%Y %m", "%m %Y", "%b %Y", "%b %y"]
# Dates that are written as one number, by how many digits they have.
AS_DIGITS = {8: "%Y%m%d", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
# Hours from UTC. Names with several common meanings, such as IST and CST, are not here.
ZONES = {"": 0, "Z": 0, "UTC": 0, "GMT": 0, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9, "AEST": 10, "AEDT": 11}
ZONES |= {"EST": -5, "EDT": -4, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}

_CLOCK = (
    r"(?:^|[\sT:_])(?P<hour>[01]?\d|2[0-3]):(?P<minute>[0-5]\d)(?::(?P<second>[0-6]\d(?:[.,]\d+)?))?"
    r"\s*(?P<half>[AP]\.?M\b\.?)?\s*(?P<zone>[A-Z][A-Z/_]*)?"
    r"\s*(?:(?P<sign>[+-])(?P<hours_ahead>[01]?\d):?(?P<minutes_ahead>[0-5]\d)?\b)?(?:\s*\(.*\))?"
)
_WEEKDAY = r"\b(MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*\b|\bAT\b"
_MONTHS = "JAN|FEB|MAR|APR|MAY|JUN|JUL|AUG|SEP|OCT|NOV|DEC"
_MONTH = f"({_MONTHS})[A-Z]*"
# Three numbers with the same mark between them, or a month's name.
_LIKE_A_DATE = rf"\d-\d\d?-\d|\d/\d\d?/\d|\d\. ?\d\d?\. ?\d\d|\d{{4}}年|(?:^|[^A-Z])(?:{_MONTHS})"


def seconds(column: pd.Series, day_first: bool | None = None) -> pd.Series:
    """Seconds since 1970 for dates. Small numbers only give an order, and stay as they are."""
    if types.is_datetime64_any_dtype(column):
        return _since_1970(pd.to_datetime(column, utc=True))
    if not values.are_numbers(column.head(1000)):
        return values.each_distinct(column, lambda text: _from_text(text, day_first))
    numbers = values.numbers(column, decimal_comma=False)
    if len(unread := values.unread(column, numbers)):
        raise _not_a_date(unread, "is not a number, as the other times are")
    return _from_numbers(numbers)


def time_of_day(column: pd.Series) -> pd.Series:
    """Seconds since midnight."""

    def parse(text: pd.Series) -> pd.Series:
        if len(unread := text[~text.str.upper().str.fullmatch(_CLOCK)]):
            raise _not_a_date(unread, "is not a time of day such as 14:30", "clock_column")
        return _clock(text)

    return values.each_distinct(column, parse)


def are_written_dates(sample: pd.Series) -> bool:
    """Whether a column is meant as dates, even if it turns out that they cannot be read."""
    if types.is_datetime64_any_dtype(sample):
        return bool(sample.notna().any())
    text = values.texts(sample).dropna().str.upper()
    if text.empty:
        return False
    without_words = _date_part(text).str.replace(_MONTH, "", regex=True)
    is_date = text.str.contains(_LIKE_A_DATE) & without_words.str.fullmatch(r"[\d ]{2,10}")
    return bool(is_date.mean() > 0.5)


def are_timestamps(sample: pd.Series) -> bool:
    if not values.are_numbers(sample):
        return False
    moments = _from_numbers(values.numbers(sample, decimal_comma=False).dropna())
    return bool(moments.between(EARLIEST_DATE, LATEST_DATE).mean() > 0.5)


def have_time_of_day(sample: pd.Series) -> bool:
    if types.is_datetime64_any_dtype(sample):
        return bool((sample.dropna() != sample.dropna().dt.normalize()).any())
    text = values.texts(sample).dropna()
    return bool((text.str.contains(r"\d:\d\d") & ~text.str.endswith("00:00:00")).any())


def _from_numbers(numbers: pd.Series) -> pd.Series:
    known = numbers.dropna()
    for digits, spelling in AS_DIGITS.items():
        if (known // 10 ** (digits - 4)).between(1900, 2100).all():  # the first four digits are a year
            moments = pd.to_datetime(known.astype("int64").astype("str"), format=spelling, errors="coerce", utc=True)
            if moments.notna().all():
                return _since_1970(moments).reindex(numbers.index)
    for _ in ("nanoseconds", "microseconds", "milliseconds"):
        numbers = numbers.where(numbers < 1e11, numbers / 1000)  # as seconds, that would be after the year 5000
    return numbers


def _from_text(text: pd.Series, day_first: bool | None) -> pd.Series:
    standard = pd.to_datetime(text, format="ISO8601", errors="coerce", utc=True)
    if standard.notna().all():
        return _since_1970(standard)
    clock = _clock(text)
    days = values.each_distinct(_date_part(text.str.upper()), lambda dates: _days(dates, day_first, text))
    if len(unread := text[days.isna()]):
        if days.isna().all():
            raise _not_a_date(unread, "is not a date")
        raise _not_a_date(unread, f"is not a date in the format of the others, such as {text[days.idxmin()]!r}")
    return days + clock


def _date_part(text: pd.Series) -> pd.Series:
    """`FRI, 5TH JANUARY 2024 14:30` gives `5 JAN 2024`."""
    text = text.str.replace(_CLOCK, " ", regex=True).str.replace(_WEEKDAY, " ", regex=True)
    text = text.str.replace(r"(\d)(ST|ND|RD|TH)\b", r"\1", regex=True).str.replace(_MONTH, r" \1 ", regex=True)
    return text.str.replace(r"[^0-9A-Z]+", " ", regex=True).str.strip()


def _days(dates: pd.Series, day_first: bool | None, spelled: pd.Series) -> pd.Series:
    """Midnight of each date, in the one format that fits the most of them."""
    allowed = {None: DAY_FIRST + MONTH_FIRST, True: DAY_FIRST, False: MONTH_FIRST}[day_first]
    readings = [pd.to_datetime(dates, format=form, errors="coerce", utc=True) for form in CLEAR + allowed]
    best = max(readings, key=pd.Series.count)
    for other in readings:
        if len(dates) and other.notna().all() and (other != best).any():
            doubtful = dates[other != best].iloc[0]
            example = spelled[_date_part(spelled.str.upper()) == doubtful].iloc[0]
            day = option("day_first", True, label="Day first")
            month = option("day_first", False, flag="--month-first", label="Month first")
            raise Question(
                f"In the column {dates.name!r}, {example!r} could have the day or the month first; say which "
                f"({day} or {month}).",
                "day_first",
            )
    return _since_1970(best)


def _clock(text: pd.Series) -> pd.Series:
    """Seconds from the date's midnight in UTC; 0 where there is no time of day."""
    parts = text.str.upper().astype(pd.ArrowDtype(pa.string())).str.extract(_CLOCK).astype("str").fillna("")

    def number(name: str) -> pd.Series:
        return parts[name].replace("", "0").str.replace(",", ".").astype("double[pyarrow]").astype(float)

    hour = number("hour")
    hour = hour.mask(parts["half"].str.startswith("A"), hour % 12)
    hour = hour.mask(parts["half"].str.startswith("P"), hour % 12 + 12)
    offset = number("hours_ahead") * HOUR + number("minutes_ahead") * MINUTE
    offset = offset.mask(parts["sign"] == "-", -offset)
    ahead = offset.where(parts["sign"] != "", parts["zone"].map(ZONES).astype(float) * HOUR)
    if ahead.isna().any():
        zone = parts.loc[ahead.isna(), "zone"].iloc[0]
        raise _not_a_date(text[ahead.isna()], f"has the time zone {zone}, which needs an offset such as +05:30")
    return hour * HOUR + number("minute") * MINUTE + number("second") - ahead


def _since_1970(moments: pd.Series) -> pd.Series:
    return (moments - pd.Timestamp(0, unit="s", tz="UTC")).dt.total_seconds()


def _not_a_date(unread: pd.Series, fault: str, about: str = "time_column") -> Question:
    return Question(
        f"In the column {unread.name!r}, {unread.iloc[0][:60]!r} {fault}; mend it, or give {control(about)} another "
        f"column or {NO_COLUMN}.",
        about,
    )
