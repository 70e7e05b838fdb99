"""Every setting, with its range and help text, and the presets that combine them."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, field_validator, model_validator

from tcncf.core.checked import Checked, setting
from tcncf.core.errors import UserError

Channel = Literal["gmf", "mlp", "aip", "time"]
CHANNELS: dict[Channel, tuple[str, str]] = {
    "gmf": ("GMF", "multiplies two embeddings"),
    "mlp": ("MLP", "learns how two embeddings fit"),
    "aip": ("AIP", "reads attributes and history codes"),
    "time": ("Time", "reads what the user did last"),
}


def spelled(value: Any) -> str:
    """A setting's value as the command line takes it."""
    return "+".join(value) if isinstance(value, tuple) else str(value).lower().removesuffix(".0")


def flags(values: dict[str, Any]) -> list[str]:
    words = []
    for name, value in values.items():
        name = name.replace("_", "-")
        words += [f"--{'' if value else 'no-'}{name}"] if isinstance(value, bool) else [f"--{name}", spelled(value)]
    return words


class Settings(Checked):
    """One run, in full. `defaults.settings_for` fills in what suits a preset and a data set."""

    model: Annotated[str, setting("Model", "The preset that the other settings start from.")] = "tcncf"
    channels: Annotated[tuple[Channel, ...], setting("Channels", "The channels that are on.")] = ()
    factors: Annotated[
        int, setting("Factors", "The size of the last layer; every width grows with it.", ge=1, le=256)
    ] = 16
    depth: Annotated[int, setting("Depth", "Hidden layers in the MLP and AIP towers.", ge=1, le=4)] = 2
    gmf_output: Annotated[
        Literal["weighted", "sigmoid", "dot"],
        setting("GMF output", "Weigh the product (NCF), squash it first (TCNCF), or only sum it (MF)."),
    ] = "weighted"
    shared_embeddings: Annotated[
        bool, setting("Shared embeddings", "GMF reads the MLP's embeddings instead of its own.")
    ] = False
    attributes: Annotated[bool, setting("Attributes", "The network may read user and item attributes.")] = True
    autoencoders: Annotated[bool, setting("Autoencoders", "AIP reads the autoencoders' codes.")] = True
    corruption: Annotated[
        float, setting("Corruption", "The share of an autoencoder's input hidden in training.", ge=0, le=0.9)
    ] = 0.0
    reconstruction: Annotated[
        float, setting("Reconstruction", "The weight of DHA-RS's reconstruction loss.", ge=0, le=1000)
    ] = 0.1
    sampler: Annotated[
        Literal["uniform", "popularity", "rank"],
        setting("Sampler", "How negatives are drawn: evenly, by popularity, or by a trained GMF's ranking."),
    ] = "uniform"
    tilt: Annotated[
        float, setting("Tilt", "Above 0 the rank sampler prefers easy negatives, below 0 hard ones.", ge=-20, le=20)
    ] = 1.0
    alpha: Annotated[float, setting("Alpha", "The popularity sampler draws by count to this power.", ge=0, le=2)] = 0.75
    negatives: Annotated[
        int, setting("Negatives", "Unseen items per interaction, redrawn every epoch.", ge=1, le=32)
    ] = 4
    loss: Annotated[
        Literal["bce", "bpr", "softmax"],
        setting("Loss", "Binary cross-entropy (the paper's), pairwise ranking, or softmax."),
    ] = "bce"
    channel_loss: Annotated[
        float, setting("Channel loss", "The share of the loss that judges each channel alone.", ge=0, le=1)
    ] = 0.0
    shared_negatives: Annotated[
        int,
        setting(
            "Shared negatives",
            "Judged alone, a channel that ends in a dot product faces this many items in a softmax; 0 is off.",
            ge=0,
            le=2048,
        ),
    ] = 0
    pretrain_epochs: Annotated[
        int, setting("Pre-training epochs", "For this many epochs, channels learn alone.", ge=0, le=1000)
    ] = 0
    fused_rate: Annotated[
        float, setting("Rate after pre-training", "Multiplies the learning rate once fused.", gt=0, le=1)
    ] = 0.2
    trade_off: Annotated[
        float, setting("Trade-off", "The fusion's weight on the time channel, or else the first one.", gt=0, lt=1)
    ] = 0.5
    optimiser: Annotated[Literal["adam", "sgd"], setting("Optimiser", "The paper names SGD; NCF uses Adam.")] = "adam"
    rate: Annotated[float, setting("Learning rate", "The size of each update.", gt=0, le=1e6)] = 0.01
    batch: Annotated[int, setting("Batch", "Interactions per update, each with its negatives.", ge=1, le=262_144)] = (
        2048
    )
    decay: Annotated[
        float, setting("Regularisation", "Weight decay: how hard embeddings are pulled to zero.", ge=0, le=100)
    ] = 0.0
    use_penalty: Annotated[
        float, setting("Penalty per use", "An L2 penalty on a dot product's two vectors, paid at each use.", ge=0, le=1)
    ] = 0.0
    averaging: Annotated[
        float, setting("Averaging", "Score with weights averaged over this last share of training.", ge=0, le=1)
    ] = 0.15
    neighbours: Annotated[int, setting("Neighbours", "How many similar rows vote.", ge=1, le=2000)] = 100
    shrink: Annotated[
        float, setting("Shrinkage", "Damps similarities that rest on few interactions.", ge=0, le=1e6)
    ] = 10.0
    asymmetry: Annotated[
        float, setting("Asymmetry", "How much a busy neighbour is discounted; 0.5 is cosine.", ge=0, le=1)
    ] = 0.5
    l2: Annotated[float, setting("L2", "The ridge penalty of EASE and iALS.", gt=0, le=1e9)] = 500.0
    confidence: Annotated[
        float, setting("Confidence", "The extra weight iALS gives an interaction.", ge=0, le=1000)
    ] = 3.0
    epochs: Annotated[int, setting("Epochs", "The most passes over the training data.", ge=1, le=1000)] = 20
    patience: Annotated[
        int, setting("Patience", "Stop after this many epochs without a better NDCG; 0 never does.", ge=0, le=1000)
    ] = 5
    validation: Annotated[
        bool, setting("Validation", "Hold out an item per user for curves and early stopping; off is the papers' way.")
    ] = True
    seed: Annotated[int, setting("Seed", "Fixes the starting weights and every draw.", ge=0, lt=2**32)] = 0
    split_seed: Annotated[
        int, setting("Split seed", "Fixes timestamp ties and the items to rank against.", ge=0, lt=2**32)
    ] = 0
    bfloat16: Annotated[
        bool, setting("bfloat16", "Train the towers in half precision, if the processor has it built in.")
    ] = True
    threads: Annotated[
        int, setting("Threads", "Processor threads; results repeat exactly at the same count.", ge=1, le=256)
    ] = 1

    @field_validator("channels", mode="before")
    @classmethod
    def _in_order(cls, channels: Any) -> Any:
        names = channels.lower().replace("+", ",").split(",") if isinstance(channels, str) else channels
        names = {str(name).strip() for name in names} - {""}
        return (*(name for name in CHANNELS if name in names), *sorted(names - set(CHANNELS)))

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        family = preset(self.model).family
        if family == "network" and not self.channels:
            raise UserError("Switch on at least one channel.")
        if family != "network" and self.channels:
            raise UserError(f"{self.model} has no channels to switch.")
        if "aip" in self.channels and not (self.attributes or self.autoencoders):
            raise UserError("AIP needs attributes or autoencoders; switch one on, or switch AIP off.")
        return self

    def changed(self, **values: Any) -> Self:
        return self.checked(**self.model_dump() | values)

    def inputs(self) -> dict[str, str]:
        """What is trained before the epochs, each with a name that says all it depends on but the split."""
        used, names = self.in_use(), {}
        if "aip" in self.channels and self.autoencoders:
            names["autoencoders"] = f"autoencoders-{self.factors}-{self.corruption}-{self.seed}"
        if "tilt" in used:
            names["guide"] = f"guide-{self.seed}"
        return names

    def in_use(self) -> list[str]:
        """The settings that make a difference to this run."""
        model, on = preset(self.model), set(self.channels)
        names = {"model", "validation", "split_seed", "threads", *model.reads}
        if model.family != "classical":
            names |= {"factors", "sampler", "negatives", "loss", "optimiser", "rate", "batch", "decay"}
            names |= {"averaging", "epochs", "patience", "seed"}
        conditions = {
            "channels": bool(on),
            "depth": bool(on & {"mlp", "aip"}),
            "gmf_output": "gmf" in on,
            "shared_embeddings": {"gmf", "mlp"} <= on,
            "attributes autoencoders": "aip" in on,
            "corruption": "aip" in on and self.autoencoders,
            "tilt": self.sampler == "rank" and "sampler" in names,
            "alpha": self.sampler == "popularity" and "sampler" in names,
            "shared_negatives use_penalty": "time" in on or ("gmf" in on and self.gmf_output != "sigmoid"),
            "channel_loss pretrain_epochs trade_off": len(on) > 1,
            "fused_rate": len(on) > 1 and self.pretrain_epochs > 0,
        }
        names.update(name for group, holds in conditions.items() if holds for name in group.split())
        if "depth" in names and self.factors >= 32:  # in narrower towers, converting costs what it saves
            names.add("bfloat16")
        return [name for name in Settings.model_fields if name in names]


class Preset(BaseModel):
    family: Literal["network", "rival", "classical"]
    summary: str
    fixed: dict[str, Any] = {}
    reads: tuple[str, ...] = ()


def _network(summary: str, channels: str, **fixed: Any) -> Preset:
    return Preset(family="network", summary=summary, fixed={"channels": channels, **fixed})


_THREE = {"channels": "gmf,mlp,aip", "gmf_output": "sigmoid"}
_DHA = ("reconstruction", "corruption")
_KNN = ("neighbours", "shrink", "asymmetry")
PRESETS = {
    "tcncf": _network("The paper's model: three channels and the rank sampler.", **_THREE, sampler="rank"),
    "tcncf-time": _network("Ours: adds a channel that reads what the user did last.", "gmf,mlp,aip,time"),
    "ncf": _network("He et al.'s NeuMF: GMF and MLP with uniform negatives.", "gmf,mlp"),
    "ncf-ns": _network("NCF with the paper's rank sampler.", "gmf,mlp", sampler="rank"),
    "ncf-aip": _network("All three channels with uniform negatives.", **_THREE),
    "gmf": _network("The GMF channel alone.", "gmf"),
    "mlp": _network("The MLP channel alone.", "mlp"),
    "aip": _network("The AIP channel alone.", "aip"),
    "mf": _network("Matrix factorisation: a plain dot product with biases.", "gmf", gmf_output="dot"),
    "dha-rs-gmf": Preset(family="rival", summary="DHA-RS's GMF++, re-implemented.", reads=_DHA),
    "dha-rs-mlp": Preset(family="rival", summary="DHA-RS's MLP++, re-implemented.", reads=(*_DHA, "depth")),
    "jrl": Preset(
        family="rival",
        summary="Joint representation learning, re-implemented on interactions and attributes.",
        fixed={"loss": "bpr", "channel_loss": 1.0},
        reads=("trade_off",),
    ),
    "popularity": Preset(family="classical", summary="The same most popular items for everyone."),
    "user-knn": Preset(family="classical", summary="What the most similar users chose.", reads=_KNN),
    "item-knn": Preset(family="classical", summary="The items most similar to the user's own.", reads=_KNN),
    "ease": Preset(family="classical", summary="One linear item-to-item map, solved exactly.", reads=("l2",)),
    "ials": Preset(
        family="classical",
        summary="Matrix factorisation by alternating least squares.",
        reads=("factors", "l2", "confidence", "epochs", "patience", "seed"),
    ),
}


def preset(name: str) -> Preset:
    if name not in PRESETS:
        raise UserError(f"There is no model named {name!r}; choose from {', '.join(PRESETS)}.")
    return PRESETS[name]
