"""Roughly how long a study will take."""

from tcncf.core.cores import cores
from tcncf.core.settings import Settings
from tcncf.data.dataset import Size
from tcncf.studies.study import Plan, is_finished, run_of

START_SECONDS = 3
# The speed of an ordinary core counts for as much as this many seconds of finished runs.
PRIOR_SECONDS = 5


def seconds_left(plan: Plan) -> float:
    """From the work in each unfinished run, at the pace that the finished ones kept."""
    left, expected, spent = [], float(PRIOR_SECONDS), float(PRIOR_SECONDS)
    for cell in plan.cells:
        training, testing = _on_an_ordinary_core(cell.settings, plan.size)
        if is_finished(cell):
            expected, spent = expected + training, spent + run_of(cell).record.train_seconds
        else:
            left.append(training + testing)
    return START_SECONDS + spent / expected * max(sum(left) / cores(), *left) if left else 0


def _on_an_ordinary_core(settings: Settings, size: Size) -> tuple[float, float]:
    """Seconds to train, and to test."""
    if "negatives" not in settings:
        return size.interactions * 2e-6, 1
    on = settings.get("channels") or ("mlp" if "depth" in settings else "gmf",)
    width = 2 * settings.factors
    towers = sum(name != "gmf" for name in on)
    pair = 6e-8 + 3e-9 * settings.factors + towers * (5e-9 * width + 2e-11 * width**2)
    tables = (size.users + size.items) * width * len(on) * 3e-9 / settings.batch
    pairs = 1 + max(settings.negatives, 3 if "time" in on else 0)
    ranked = min(size.users * size.items, 5e7)  # about where full ranking turns to a sample of users
    return size.interactions * (settings.epochs + 1) * (pair * pairs + tables), 0.5 + ranked * pair / 3
