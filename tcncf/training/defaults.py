"""Settings that suit a preset and a data set. They are the same at every factor size.

tuned.json holds what benchmarks/tune.py chose on validation, on a small and on a large data set.
Other sizes of data are interpolated between the two.
"""

import json
import math
from functools import cache
from pathlib import Path
from typing import Any

from tcncf.core import registry, resolving
from tcncf.core.cores import cores
from tcncf.core.errors import UserError, option
from tcncf.core.settings import Settings
from tcncf.data.dataset import Dataset, Size
from tcncf.data.splits import split_of
from tcncf.models import giving_way
from tcncf.models.building import check_fits

TUNED = Path(__file__).with_name("tuned.json")
STEPS_PER_EPOCH = 128
MIN_STEPS_PER_EPOCH = 16
MIN_BATCH = 16
USUAL_BATCH = 1024
MAX_BATCH = 32_768
MAX_DECAY = 10
# On smaller data, as with a batch smaller than usual, a second thread gains little.
MIN_INTERACTIONS_FOR_THREADS = 300_000
MAX_THREADS = 8
# SGD's steps are not normalised, so it needs a larger rate than Adam, and less decay to match.
SGD_RATE = 0.1
SGD_DECAY_SHARE = 1 / 8
# The paper's batch (in pairs, negatives included) and learning rate, by factor size.
PAPER = {8: (128, 0.0001), 16: (256, 0.0005), 32: (512, 0.001), 64: (1024, 0.005)}
PAPER_NEGATIVES = 4
# People give these to every model alike. A model that has no use for one is not refused for it.
GRID_SETTINGS = ("factors", "epochs", "patience", "seed", "device")
# The defaults that depend on other settings.
DERIVED = ("decay", "rate")


def settings_for(
    data: Dataset, model: str = "tcncf", paper: bool = False, check: bool = True, **chosen: Any
) -> Settings:
    """Whatever `chosen` leaves out, or gives as None, gets its default. `paper` starts from the paper's.

    With `check`, a setting that has no effect is refused, and so is a run that the data or the machine cannot support.
    """
    chosen = {name: value for name, value in chosen.items() if value is not None} | {"model": model}
    if data.in_test is not None and chosen.get("split") != "none":
        chosen["split"] = "given"
    outline = resolving.resolve(chosen)
    split = split_of(data, outline)
    suggested = _suggested(split.size, outline, chosen)
    if paper:
        suggested |= _of_the_paper(outline)
    settings = resolving.resolve(chosen, suggested)
    if check:
        resolving.refuse_idle(settings, {name: chosen[name] for name in chosen if name not in GRID_SETTINGS})
        check_fits(split.final.data, settings)
    return settings


def notes_on(settings: Settings, chosen: dict[str, Any]) -> list[str]:
    """What `settings_for` accepted and could not apply."""
    notes = [
        f"{option(name)} is left out: it has no effect on this run of {settings.model}."
        for name in GRID_SETTINGS
        if chosen.get(name) is not None and name not in settings
    ]
    if chosen.get("split") not in (None, "given") and settings.split == "given":
        notes.append(f"The data's own test file takes the place of {option('split', chosen['split'])}.")
    return notes


def decay_scale(size: Size, batch: int) -> float:
    """Under Adam, decay acts like an L2 penalty that grows with the root of the steps in an epoch. This undoes that."""
    steps = max(1, size.interactions / batch)
    return math.sqrt(STEPS_PER_EPOCH / steps)


def most_threads() -> int:
    """One core stays free for other programs, unless that is half of them and our threads can give way."""
    if cores() == 2 and giving_way.CAN_GIVE_WAY:
        return 2
    return max(1, min(cores() - 1, MAX_THREADS))


def _suggested(size: Size, outline: Settings, chosen: dict[str, Any]) -> dict[str, Any]:
    model = registry.get("model", outline.model)
    batch = outline.batch if "batch" in chosen and "batch" in outline else _batch(size)
    values = {"batch": batch, "threads": _threads(size, batch)} | _interpolated(size, model.like or model.name)
    if "decay" in values and "batch" in outline:
        values["decay"] = _rounded(min(MAX_DECAY, values["decay"] * decay_scale(size, batch)))
    if outline.get("optimiser") == "sgd":
        values["rate"] = SGD_RATE
        values["decay"] = _rounded(values.get("decay", 0) * SGD_DECAY_SHARE)
    return values


def _of_the_paper(outline: Settings) -> dict[str, Any]:
    if "optimiser" not in outline:
        raise UserError(f"{outline.model} has no optimiser for {option('paper', True)} to set.")
    nearest_size = min(PAPER, key=lambda factors: abs(math.log(factors / outline.factors)))
    pairs, rate = PAPER[nearest_size]
    nothing_of_ours = dict.fromkeys(
        ["decay", "averaging", "pretrain_epochs", "channel_loss", "use_penalty", "clipping"], 0
    )
    batch = round(pairs / (1 + PAPER_NEGATIVES))
    of_the_paper = {"optimiser": "sgd", "batch": batch, "rate": rate, "negatives": PAPER_NEGATIVES}
    # Steps this small are slower on a GPU, and no faster on a second thread.
    return nothing_of_ours | of_the_paper | {"threads": 1, "device": "cpu"}


def _threads(size: Size, batch: int) -> int:
    if size.interactions < MIN_INTERACTIONS_FOR_THREADS or batch < USUAL_BATCH:
        return 1
    return most_threads()


def _batch(size: Size) -> int:
    """A power of two. Every update touches the whole embedding tables, so it grows with them as with the data."""
    wanted = max(size.interactions / STEPS_PER_EPOCH, (size.users + size.items) / 4, USUAL_BATCH)
    allowed = min(wanted, size.interactions / MIN_STEPS_PER_EPOCH, MAX_BATCH)
    return max(MIN_BATCH, 2 ** round(math.log2(allowed)))


def _interpolated(size: Size, model: str) -> dict[str, Any]:
    """Positive numbers move geometrically from one anchor to the other; anything else is the nearer anchor's."""
    if model not in _tuned():
        return {}
    small, large = _tuned()[model]["small"], _tuned()[model]["large"]
    growth = math.log(size.interactions / small["interactions"])
    share = min(1.0, max(0.0, growth / math.log(large["interactions"] / small["interactions"])))
    values = dict(large if share > 0.5 else small)
    for name, value in values.items():
        if type(value) in (int, float) and small.get(name, 0) > 0 and large.get(name, 0) > 0:
            between = small[name] ** (1 - share) * large[name] ** share
            values[name] = round(between) if isinstance(value, int) else _rounded(between)
    return values


@cache
def _tuned() -> dict[str, dict[str, dict[str, Any]]]:
    return json.loads(TUNED.read_text())


def _rounded(value: float) -> float:
    return float(f"{value:.2g}")
