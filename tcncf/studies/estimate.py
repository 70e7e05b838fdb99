"""Roughly how long a study will take."""

from tcncf.core.config import Settings
from tcncf.data.dataset import Size
from tcncf.models import layout
from tcncf.studies.study import Plan, is_finished, run_of
from tcncf.training import defaults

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
    return START_SECONDS + spent / expected * max(sum(left) / defaults.cores(), *left) if left else 0


def _on_an_ordinary_core(settings: Settings, size: Size) -> tuple[float, float]:
    """Seconds to train, and to test."""
    if "negatives" not in settings.in_use():
        return size.interactions * 2e-6, 1
    on = settings.channels or ("gmf" if settings.model == "dha-rs-gmf" else "mlp",)
    shapes = layout.layouts(settings if settings.channels else Settings(channels=on, factors=settings.factors), size)
    towers = [shape.widths[1] for name, shape in shapes.items() if name != "gmf"]
    pair = 6e-8 + 3e-9 * settings.factors * ("gmf" in on) + sum(5e-9 * w + 2e-11 * w * w for w in towers)
    tables = sum(shape.parameters for shape in shapes.values()) * 3e-9 / settings.batch
    pairs = 1 + max(settings.negatives, 3 * ("time" in on))
    ranked = min(size.users * size.items, 5e7)  # about where full ranking turns to a sample of users
    return size.interactions * (settings.epochs + 1) * (pair * pairs + tables), 0.5 + ranked * pair / 3
