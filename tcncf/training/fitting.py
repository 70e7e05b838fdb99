"""One run in memory, for any model: epochs, validation, early stopping, and the test at the end."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from tcncf.core.config import Settings
from tcncf.core.progress import Epoch, Progress, Stopwatch, part_of, silent
from tcncf.data.splits.split import Split
from tcncf.evaluation import metrics
from tcncf.evaluation import ranks as evaluation
from tcncf.training.loop import Inputs, Tensors
from tcncf.training.losses import LOSSES
from tcncf.training.trainers import build_trainer


class Fit:
    def __init__(self, settings: Settings, split: Split) -> None:
        self.settings, self.split = settings, split
        self.trainer = build_trainer(settings, split)
        self.history: list[Epoch] = []
        self.best = {name: tensor.clone() for name, tensor in self.trainer.model.state_dict().items()}

    @property
    def best_epoch(self) -> int:
        """By validation NDCG@10; without validation, the last."""
        if not self.history or not self.settings.validation:
            return len(self.history)
        return max(self.history, key=lambda epoch: epoch.ndcg or 0).number

    @property
    def is_done(self) -> bool:
        settings, done = self.settings, len(self.history)
        pretraining = settings.pretrain_epochs if "pretrain_epochs" in settings.in_use() else 0
        waited = done - max(self.best_epoch, pretraining)
        return done >= settings.epochs or 0 < settings.patience <= waited

    def prepare(self, progress: Progress = silent, inputs: Inputs = lambda name, compute: compute()) -> None:
        self.trainer.prepare(progress, inputs)

    def epochs(self, progress: Progress = silent) -> Iterator[Epoch]:
        while not self.is_done:
            number, watch = len(self.history) + 1, Stopwatch()
            loss = self.trainer.epoch(number, part_of(partial(progress, "Epochs"), number - 1, self.settings.epochs))
            epoch = Epoch(number, *watch.read(), loss, *self._validate(with_loss=loss is not None))
            self.history.append(epoch)
            if self.best_epoch == number:
                for name, tensor in self.trainer.model.state_dict().items():
                    self.best[name].copy_(tensor)
            yield epoch

    def state(self) -> Tensors:
        """Live references: with `history`, all that is needed to go on."""
        return self.trainer.state() | {f"best.{name}": tensor for name, tensor in self.best.items()}

    def test(self, progress: Progress = silent) -> tuple[pd.DataFrame, dict[str, float]]:
        """The best model's ranks per user (`full` is 0 outside the fully ranked sample), and its reach."""
        self.trainer.model.load_state_dict(self.best)
        held_out = self.split.test
        scorer = self.trainer.model.scorer(held_out.history)
        sampled = evaluation.sampled_ranks(evaluation.sampled_scores(scorer, held_out))
        ranks = pd.DataFrame({"user": held_out.users, "sampled": sampled, "full": 0}, dtype=np.int32)
        full, lists = evaluation.full_ranks(scorer, held_out, partial(progress, "Test"))
        ranks.loc[evaluation.fully_ranked(held_out), "full"] = full.astype(np.int32)
        return ranks, metrics.reach(lists, self.split.train.item_counts)

    def _validate(self, with_loss: bool) -> tuple[float | None, float | None, float | None]:
        if not self.settings.validation:
            return None, None, None
        held_out = self.split.validation
        scores = evaluation.sampled_scores(self.trainer.model.scorer(held_out.history), held_out)
        ranks = evaluation.sampled_ranks(scores)
        loss = LOSSES[self.settings.loss](scores.T[: 1 + self.settings.negatives].double()).mean().item()
        return loss if with_loss else None, metrics.hit_rate(ranks, 10).mean(), metrics.ndcg(ranks, 10).mean()
