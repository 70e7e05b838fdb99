"""From a model's name to its module and trainer. Every model offers `scorer(history)` and a state dict."""

from tcncf.core.config import Settings
from tcncf.core.progress import Progress, Report
from tcncf.data.splits.split import Split
from tcncf.models.network import Network, build_network
from tcncf.models.rivals import dha_rs, jrl
from tcncf.models.rivals.classical import Classical, Popularity
from tcncf.models.rivals.ease import Ease
from tcncf.models.rivals.ials import Ials
from tcncf.models.rivals.knn import Neighbours
from tcncf.training.loop import GradientTrainer, Inputs, Tensors

Model = Network | Classical

_CLASSICAL = {"popularity": Popularity, "user-knn": Neighbours, "item-knn": Neighbours, "ease": Ease, "ials": Ials}
_RIVALS = {"dha-rs-gmf": dha_rs.build, "dha-rs-mlp": dha_rs.build, "jrl": jrl.build}


class ClassicalTrainer:
    def __init__(self, model: Classical) -> None:
        self.model = model

    def prepare(self, progress: Progress, inputs: Inputs) -> None:
        pass

    def epoch(self, number: int, report: Report) -> None:
        self.model.fit(report)

    def state(self) -> Tensors:
        return self.model.state_dict(prefix="model.")


def build_model(settings: Settings, split: Split) -> Model:
    if settings.model in _CLASSICAL:
        return _CLASSICAL[settings.model](settings, split.train)
    return _RIVALS.get(settings.model, build_network)(settings, split.data)


def build_trainer(settings: Settings, split: Split) -> GradientTrainer | ClassicalTrainer:
    model = build_model(settings, split)
    return GradientTrainer(model, settings, split) if isinstance(model, Network) else ClassicalTrainer(model)
