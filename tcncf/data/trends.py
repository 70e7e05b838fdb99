"""How often each item had been chosen by a given moment, with older interactions counting for less."""

from functools import lru_cache

import numpy as np

from tcncf.core.errors import UserError
from tcncf.data.history import History

# The clock moves in this many ticks, each with as many interactions, so a batch needs few distinct readings.
TICKS = 512
# A few stray dates should not stretch the span, which therefore starts at this quantile.
SPAN_START = 0.01
NEVER = float("inf")


class Positions:
    """np.searchsorted(keys, values, side="right") - 1, for distinct sorted keys below `limit`, without a search.

    Each possible key has one bit. A value's position is then a count of the bits up to its own.
    """

    BITS = 64

    def __init__(self, keys: np.ndarray, limit: int) -> None:
        self._words = np.zeros(limit // self.BITS + 1, np.uint64)
        np.bitwise_or.at(self._words, keys // self.BITS, np.uint64(1) << (keys % self.BITS).astype(np.uint64))
        in_word = np.bitwise_count(self._words).astype(np.int64)
        self._before_word = in_word.cumsum() - in_word

    def of(self, values: np.ndarray) -> np.ndarray:
        word = values // self.BITS
        later_bits = (self.BITS * (word + 1) - 1 - values).astype(np.uint64)
        up_to_own_bit = self._words[word] << later_bits
        return self._before_word[word] + np.bitwise_count(up_to_own_bit) - 1


class Trends:
    """Counts are stored only for the ticks in which an item was chosen, never for all items by all ticks."""

    def __init__(self, history: History, half_lives: tuple[float, ...]) -> None:
        assert history.seconds is not None
        # Each tick ends at one of these times, and holds the interactions up to and including it.
        self.tick_ends = np.unique(np.quantile(history.seconds, np.linspace(0, 1, TICKS + 1)[1:], method="lower"))
        self.rates = np.log(2) / np.array(half_lives)  # (half-lives,)
        self._stride = len(self.tick_ends) + 1
        tick = np.searchsorted(self.tick_ends, history.seconds)

        # One entry for each item and tick that has interactions, after an empty one that opens each item.
        keys = history.item.astype(np.int64) * self._stride + tick + 1
        openings = np.arange(history.n_items) * self._stride
        distinct, entry = np.unique(np.concatenate([keys, openings]), return_inverse=True)
        self._entries = Positions(distinct, limit=history.n_items * self._stride)
        self._ticks = (distinct % self._stride).astype(np.int16)
        age = self.tick_ends[tick] - history.seconds
        fresh = np.column_stack(
            [np.bincount(entry[: len(keys)], np.exp(-rate * age), len(distinct)) for rate in self.rates]
        )
        self._counts = self._accumulated(fresh)

    def ticks_before(self, seconds: np.ndarray) -> np.ndarray:
        """How many whole ticks lie strictly before each moment."""
        return np.searchsorted(self.tick_ends, seconds)

    def counts(self, items: np.ndarray, ticks: np.ndarray) -> np.ndarray:  # (...), (...) -> (..., half-lives)
        """The decayed counts of these items once so many ticks have passed."""
        entry = self._entries.of(items * self._stride + ticks)
        waited = self._time_after(ticks) - self._time_after(self._ticks[entry])
        return self._counts.take(entry, axis=0) * np.exp(
            -waited[..., None].astype(np.float32) * self.rates.astype(np.float32)
        )

    def _time_after(self, ticks: np.ndarray) -> np.ndarray:
        return self.tick_ends[np.maximum(ticks - 1, 0)]

    def _accumulated(self, fresh: np.ndarray) -> np.ndarray:
        """Add to each entry what is left of the item's previous one, a tick at a time."""
        ticks = self._ticks
        times = self._time_after(ticks)
        counts = fresh.astype(np.float32)
        by_tick = np.argsort(ticks, kind="stable")
        for entries in np.split(by_tick, np.searchsorted(ticks[by_tick], np.arange(1, self._stride)))[1:]:
            waited = times[entries] - times[entries - 1]
            counts[entries] += counts[entries - 1] * np.exp(-waited[:, None] * self.rates)
        return counts


@lru_cache(maxsize=3)
def trends_of(history: History, half_lives: tuple[float, ...]) -> Trends:
    return Trends(history, half_lives)


def span_of(history: History, reader: str) -> float:
    """The seconds that the data covers. `reader` is whoever needs them, for the message if there are none."""
    if history.seconds is None:
        raise UserError(f"{reader} needs timestamps, and this data has none.")
    return max(1.0, float(history.seconds.max() - np.quantile(history.seconds, SPAN_START)))
