"""Layer widths and parameter counts. No torch here, so that a page can draw a network at once."""

from dataclasses import dataclass
from itertools import pairwise

from tcncf.core.config import Channel, Settings
from tcncf.core.errors import UserError
from tcncf.data.dataset import Size

ATTRIBUTE_WIDTH = 8
TIME_WINDOW = 20
TIME_DECAYS = (0.3, 0.7, 0.95)


@dataclass(frozen=True)
class Layout:
    # What the channel reads per user and per item; then its layers, the first being the joined input.
    inputs: tuple[int, int]
    widths: tuple[int, ...]
    parameters: int


def halving(width: int, depth: int) -> tuple[int, ...]:
    return tuple(max(1, width >> layer) for layer in range(depth + 1))


def embedding_width(settings: Settings) -> int:
    """The MLP's, chosen so that its tower halves down to the factor size."""
    return settings.factors << (settings.depth - 1)


def code_width(settings: Settings) -> int:
    return 2 * settings.factors


def shares_embeddings(settings: Settings) -> bool:
    return settings.shared_embeddings and {"gmf", "mlp"} <= set(settings.channels)


def layouts(settings: Settings, size: Size) -> dict[Channel, Layout]:
    """Trainable parameters only: the autoencoders are frozen by the time the network learns."""
    by_name = {"gmf": _gmf, "mlp": _mlp, "aip": _aip, "time": _time}
    return {name: by_name[name](settings, size) for name in settings.channels}


def _dense(*widths: int) -> int:
    return sum((inputs + 1) * outputs for inputs, outputs in pairwise(widths))


def _gmf(settings: Settings, size: Size) -> Layout:
    shared, rows = shares_embeddings(settings), size.users + size.items
    width = embedding_width(settings) if shared else settings.factors
    output = rows + 1 if settings.gmf_output == "dot" else _dense(width, 1)
    return Layout((width, width), (width,), (0 if shared else rows * width) + output)


def _mlp(settings: Settings, size: Size) -> Layout:
    width = embedding_width(settings)
    widths = halving(2 * width, settings.depth)
    return Layout((width, width), widths, (size.users + size.items) * width + _dense(*widths, 1))


def _aip(settings: Settings, size: Size) -> Layout:
    features = (size.user_features, size.item_features) if settings.attributes else (0, 0)
    user, item = (code_width(settings) * settings.autoencoders + ATTRIBUTE_WIDTH * (n > 0) for n in features)
    if not (user and item):
        raise UserError("Without autoencoders, AIP needs attributes of both users and items.")
    widths = halving(user + item, settings.depth)
    return Layout((user, item), widths, sum(features) * ATTRIBUTE_WIDTH + _dense(*widths, 1))


def _time(settings: Settings, size: Size) -> Layout:
    if not size.timestamps:
        raise UserError("The time channel needs timestamps, and this data has none; switch it off.")
    width, sums = settings.factors, len(TIME_DECAYS)
    widths = (sums * width, 2 * width, width)
    tables = (2 * size.items + 1) * width + size.items + 1
    return Layout((sums * width, width), widths, tables + _dense(*widths))
