"""One run in memory, for any model: epochs, validation, early stopping, and the test at the end."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd

from tcncf.core import registry, resolving
from tcncf.core.progress import Epoch, Progress, Report, Stopwatch, part_of, silent
from tcncf.core.settings import Settings
from tcncf.data.split import Split
from tcncf.data.training_data import TrainingData
from tcncf.evaluation import measuring, ranks
from tcncf.models.building import build_model, seeded
from tcncf.models.hardware import repeatable
from tcncf.models.model import Once, SelfTrained, Tensors, is_self_trained
from tcncf.models.scoring import Scorer
from tcncf.training.loop import GradientTrainer
from tcncf.training.validation import validate

# Returns the tensors of that name, computing them unless an earlier run has.
Inputs = Callable[[str, Callable[[], Tensors]], Tensors]
TRAINING_AGAIN = "Training again, with the validation data"


def always_compute(name: str, compute: Callable[[], Tensors]) -> Tensors:
    return compute()


class SelfTrainer:
    """Stands in for `GradientTrainer` where the model brings its own way of learning."""

    def __init__(self, data: TrainingData, settings: Settings) -> None:
        model = build_model(data, settings)
        assert isinstance(model, SelfTrained)
        self.model = model

    def prepare(self, once: Once) -> None:
        pass

    def epoch(self, number: int, report: Report) -> float | None:
        return self.model.train().fit(number, report)

    def state(self) -> Tensors:
        return self.model.state_dict(prefix="model.") | self.model.progress_state()


class Fit:
    def __init__(self, settings: Settings, split: Split) -> None:
        self.settings = settings
        self.split = split
        build = registry.get("model", settings.model).build
        trainer = SelfTrainer if is_self_trained(build) else GradientTrainer
        self.trainer = trainer(split.data, settings)
        self.model = self.trainer.model
        self.history: list[Epoch] = []
        self.best = {name: tensor.clone() for name, tensor in self.model.state_dict().items()}

    @property
    def best_epoch(self) -> int:
        """By validation NDCG@10; without validation, the last."""
        if not self.history or self.split.validation is None:
            return len(self.history)
        return max(self.history, key=lambda epoch: epoch.ndcg or 0).number

    @property
    def is_done(self) -> bool:
        done = len(self.history)
        waited = done - max(self.best_epoch, self.settings.get("pretrain_epochs", 0))
        return done >= self.settings.get("epochs", 1) or 0 < self.settings.get("patience", 0) <= waited

    def prepare(self, progress: Progress = silent, inputs: Inputs = always_compute) -> None:
        def once(name: str, phase: str, compute: Callable[[Report], Tensors]) -> Tensors:
            return inputs(f"{name}-{self.split.data.fingerprint}", lambda: compute(partial(progress, phase)))

        self.trainer.prepare(once)

    def epochs(self, progress: Progress = silent, phase: str = "Epochs") -> Iterator[Epoch]:
        while not self.is_done:
            number = len(self.history) + 1
            report = part_of(partial(progress, phase), number - 1, self.settings.get("epochs", 1))
            watch = Stopwatch(on_gpu=self.model.device.type == "cuda")
            with seeded(self.settings.get("seed", 0), number), repeatable(self.model.device):
                loss = self.trainer.epoch(number, report)
            epoch = Epoch(number, *watch.read(), loss, None, None, None)
            if self.split.validation is not None:
                epoch = validate(epoch, self.model, self.split.validation, self.settings)
            self.history.append(epoch)
            if self.best_epoch == number:
                for name, tensor in self.model.state_dict().items():
                    self.best[name].copy_(tensor)
            yield epoch

    def state(self) -> Tensors:
        """Live references: with `history`, all that is needed to go on."""
        return self.trainer.state() | {f"best.{name}": tensor for name, tensor in self.best.items()}

    def final(self, progress: Progress = silent, inputs: Inputs = always_compute) -> Fit:
        """The fit to test and keep. After a rehearsal, that is a new one with the epochs that did best in it."""
        if self.split.again is None:
            return self
        again = Fit(resolving.changed(self.settings, validation=False, epochs=self.best_epoch), self.split.again)
        again.prepare(progress, inputs)
        for _ in again.epochs(progress, TRAINING_AGAIN):
            pass
        return again

    def test(self, progress: Progress = silent) -> tuple[pd.DataFrame, dict[str, float]]:
        """The best model's rank of each held-out item (0 where it was not ranked that way), and its lists' reach."""
        held_out = self.split.test
        assert held_out is not None
        self.model.load_state_dict(self.best)
        scorer = Scorer(self.model, held_out.history)
        full, lists = ranks.full_ranks(scorer, held_out, partial(progress, "Test"))
        sampled = ranks.sampled_ranks(ranks.sampled_scores(scorer, held_out)).rank if held_out.is_sampled else 0
        table = pd.DataFrame({"user": held_out.user, "item": held_out.item, "sampled": sampled, "full": full})
        if held_out.among is None:
            reach = measuring.reach(lists, self.split.train.item_counts)
        else:
            reach = {"coverage": len(np.unique(lists)) / len(held_out.among)}
        return table.astype(np.int32), reach


def summaries(table: pd.DataFrame) -> dict[str, dict[str, float]]:
    """Every metric of `Fit.test`'s table, for each way of ranking that it has."""
    found = {}
    for protocol in ("sampled", "full"):
        rows = table[table[protocol] > 0]
        if len(rows):
            found[protocol] = measuring.summarise(measuring.Ranks(rows["user"].to_numpy(), rows[protocol].to_numpy()))
    return found
