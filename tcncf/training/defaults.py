"""Settings that suit a preset, a data set and a factor size.

tuned.json holds what benchmarks/tune.py chose on validation, at a small and at a large size of data.
Other sizes are interpolated between the two, and `scaled` carries them to other factor sizes.
"""

import json
import math
import os
from functools import cache
from pathlib import Path
from typing import Any

import psutil

from tcncf.core.config import Settings, preset
from tcncf.core.errors import UserError
from tcncf.data.dataset import Size
from tcncf.models import layout

TUNED = Path(__file__).with_name("tuned.json")
ANCHORS = {"small": 100_000, "large": 1_000_000}
TUNED_FACTORS = 16
STEPS_PER_EPOCH = 128
MIN_EPOCHS = 16
# The defaults that depend on other settings.
DERIVED = ("decay", "l2", "pretrain_epochs", "rate")
# The paper's batch (in pairs, negatives included) and learning rate, by factor size.
PAPER = {8: (128, 0.0001), 16: (256, 0.0005), 32: (512, 0.001), 64: (1024, 0.005)}


def settings_for(size: Size, model: str = "tcncf", paper: bool = False, check: bool = True, **chosen: Any) -> Settings:
    """Whatever `chosen` leaves out, or gives as None, gets its default. `paper` starts from the paper's."""
    chosen = {name: value for name, value in chosen.items() if value is not None}
    # Switching the time channel on or off changes which settings suit the network.
    channels = Settings.checked(**{"model": model} | preset(model).fixed | chosen).channels
    like = "tcncf-time" if "time" in channels else "tcncf" if model == "tcncf-time" else model
    settings = scaled(size, model, _interpolated(size, like), chosen)
    if paper:
        batch, rate = PAPER[min(PAPER, key=lambda factors: abs(math.log(factors / settings.factors)))]
        plain = {"decay": 0, "averaging": 0, "pretrain_epochs": 0, "channel_loss": 0, "negatives": 4}
        settings = settings.changed(**plain | {"optimiser": "sgd", "batch": round(batch / 5), "rate": rate} | chosen)
    if check:
        check_fits(settings, size)
    return settings


def scaled(size: Size, model: str, tuned: dict[str, Any], chosen: dict[str, Any]) -> Settings:
    """Carry values tuned at 16 factors and 128 steps an epoch over to this run."""
    tuned = dict(tuned)
    pretraining = tuned.pop("pretraining", 0)
    values = {"model": model, "batch": _batch(size), "threads": _threads(size)} | tuned | preset(model).fixed
    if "epochs" not in preset(model).reads and preset(model).family == "classical":
        chosen = chosen | {"epochs": 1}
    settings = Settings.checked(**values | chosen)
    chosen = {name: getattr(settings, name) for name in chosen}  # "8" is now 8
    widening = settings.factors / TUNED_FACTORS
    decay, epochs, batch = settings.decay * math.sqrt(widening), settings.epochs, settings.batch
    derived: dict[str, Any] = {"l2": _round(settings.l2 * (math.sqrt(widening) if model == "ials" else 1))}
    if "time" in settings.channels:
        if widening > 2:
            # A wide time channel gains more from smaller steps than from more epochs.
            batch, epochs = chosen.get("batch", batch // 2), round(epochs * 2 / 3)
            derived |= {"batch": batch, "rate": min(settings.rate, 0.01), "trade_off": min(settings.trade_off, 0.7)}
    elif "decay" in settings.in_use():
        # Wide time-blind networks overfit: they want more decay and more time, and their GMF pre-trained.
        epochs = max(MIN_EPOCHS, round(epochs * widening ** (1 / 3)))
        decay = max(decay, settings.factors / 200) if widening > 1 else decay
        if widening > 2 and len(settings.channels) > 1:
            pretraining, derived = 0.85, derived | {"trade_off": 0.65}
    epochs = chosen.get("epochs", epochs)
    # Under Adam, decay acts like an L2 penalty that grows with the root of the steps in an epoch.
    decay *= math.sqrt(STEPS_PER_EPOCH / max(1, size.interactions / batch))
    derived |= {"decay": _round(min(10, decay)), "epochs": epochs, "pretrain_epochs": int(pretraining * epochs)}
    if settings.optimiser == "sgd":
        derived |= {"rate": 0.1, "decay": _round(derived["decay"] / 8)}
    return settings.changed(**derived | chosen)


def check_fits(settings: Settings, size: Size) -> None:
    """Refuse a run that this data, or this machine's memory, cannot support."""
    parameters = sum(channel.parameters for channel in layout.layouts(settings, size).values())
    widest = 2 * layout.embedding_width(settings) if "depth" in settings.in_use() else settings.factors
    pairs = min(settings.batch, size.interactions) * (1 + settings.negatives)
    # Weights, gradient, Adam's moments, the average, the best and a checkpoint's copies; then activations.
    needed = 4 * (14 * parameters + 4 * pairs * widest)
    advice = "choose fewer factors, less depth or a smaller batch"
    if settings.model == "ease":
        needed, advice = 32 * min(size.users, size.items) ** 2, "try ials or item-knn instead"
    available = psutil.virtual_memory().total * 0.8
    if needed > available:
        raise UserError(
            f"{settings.model} needs about {needed / 1e9:,.0f} GB of memory on this data, "
            f"and this machine can spare {available / 1e9:.0f} GB; {advice}."
        )


def cores() -> int:
    if given := os.environ.get("TCNCF_CORES"):
        if not given.isdecimal() or not int(given):
            raise UserError(f"TCNCF_CORES should be a whole number above 0, not {given!r}.")
        return int(given)
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(allowed, psutil.cpu_count(logical=False) or allowed)


def _threads(size: Size) -> int:
    # On small data a second thread gains little, and the app is glad of the core.
    return 1 if size.interactions < 300_000 else min(cores(), 8)


def _batch(size: Size) -> int:
    """Every update touches the whole embedding tables, so the batch grows with them as with the data."""
    wanted = max(size.interactions / STEPS_PER_EPOCH, (size.users + size.items) / 4, 1024)
    return max(16, 2 ** round(math.log2(min(wanted, size.interactions / 16, 32_768))))


def _interpolated(size: Size, model: str) -> dict[str, Any]:
    small, large = (_tuned().get(model, {}).get(anchor, {}) for anchor in ANCHORS)
    share = min(1.0, max(0.0, math.log10(size.interactions / ANCHORS["small"])))
    values = dict(large if share > 0.5 else small)
    for name in values.keys() & {"rate", "decay", "l2", "epochs", "neighbours"}:
        between = small[name] ** (1 - share) * large[name] ** share
        values[name] = round(between) if isinstance(values[name], int) else _round(between)
    return values


@cache
def _tuned() -> dict[str, dict[str, dict[str, Any]]]:
    return json.loads(TUNED.read_text())


def _round(value: float) -> float:
    return float(f"{value:.2g}")
