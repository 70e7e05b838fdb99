"""Two networks that differ in one channel, on generated data."""

from functools import partial
from typing import NamedTuple

import numpy as np

from tcncf.core import resolving
from tcncf.core.progress import Progress, Report, part_of
from tcncf.data.dataset import Dataset
from tcncf.data.splits import split_of
from tcncf.evaluation.measuring import Ranks, measure
from tcncf.evaluation.statistics import Difference, Sample, difference
from tcncf.models import hardware
from tcncf.training.fitting import Fit

# The lesson's answer rests on these, so they do not follow the tuned defaults.
SETTINGS = {
    "model": "ncf",
    "epochs": 10,
    "patience": 0,
    "rate": 0.03,
    "decay": 1.0,
    # On two attributes alone, a second hidden layer would be too narrow to tell the groups apart.
    "depth": 1,
    # With its codes AIP would read histories too, and could lead with no attribute signal at all.
    "autoencoders": False,
    "device": "cpu",
}
STEPS_PER_EPOCH = 32


class Outcome(NamedTuple):
    curve: list[float]  # validation HR@10 after each epoch
    hits: np.ndarray  # test HR@10 of each user


def with_and_without(data: Dataset, channel: str, progress: Progress) -> dict[str, Outcome]:
    arms = {"without": ("gmf", "mlp"), "with": ("gmf", "mlp", channel)}
    outcomes = {}
    for number, (label, channels) in enumerate(arms.items()):
        report = part_of(partial(progress, "Training two networks"), number, len(arms))
        outcomes[label] = _train(data, channels, report)
    return outcomes


def gap(outcomes: dict[str, Outcome]) -> Difference:
    """What the channel adds to the test HR@10. Each sample is of one seed."""
    return difference(Sample(outcomes["with"].hits[None]), Sample(outcomes["without"].hits[None]))


def _train(data: Dataset, channels: tuple[str, ...], report: Report) -> Outcome:
    settings = resolving.resolve(SETTINGS | {"channels": channels, "batch": len(data) // STEPS_PER_EPOCH})
    fit = Fit(settings, split_of(data))
    with hardware.training_mode(settings.threads):
        fit.prepare()
        curve = [epoch.hr or 0.0 for epoch in fit.epochs(lambda phase, done: report(done))]
        ranks, _ = fit.test()
    return Outcome(curve, measure("hr", Ranks.one_each(ranks["sampled"].to_numpy())))
