"""The settings that several models or channels share."""

from tcncf.core.settings import Between, Setting, Settings, When

# In narrower towers, converting to bfloat16 costs what it saves.
MIN_BFLOAT16_FACTORS = 32


def has_several_channels(settings: Settings) -> bool:
    return len(settings.get("channels", ())) > 1


def judges_channels_alone(settings: Settings) -> bool:
    if has_several_channels(settings):
        return settings.get("channel_loss", 0) > 0 or settings.get("pretrain_epochs", 0) > 0
    return True


SEVERAL_CHANNELS = When("more than one channel", has_several_channels)

FACTORS = Setting(
    "factors", 16, "The size of the last layer; every width grows with it.", group="", at_least=1, at_most=256
)
DEPTH = Setting("depth", 2, "Hidden layers in the MLP and AIP towers.", at_least=1, at_most=4)
CORRUPTION = Setting(
    "corruption", 0.0, "The share of an autoencoder's input hidden in training.", at_least=0, at_most=0.9
)
TRADE_OFF = Setting(
    "trade_off",
    0.5,
    "The fusion's weight on the time or content channel, or else on the first one.",
    label="Trade-off",
    above=0,
    below=1,
    search=Between(0.3, 0.95, log=False),
    when=SEVERAL_CHANNELS,
)

SAMPLER = Setting("sampler", "uniform", "How negatives are drawn.", group="Negatives and loss", picks="sampler")
NEGATIVES = Setting(
    "negatives",
    4,
    "Unseen items per interaction, redrawn every epoch.",
    group="Negatives and loss",
    at_least=1,
    at_most=32,
)
LOSS = Setting(
    "loss", "bce", "What a positive and its negatives are judged by.", group="Negatives and loss", picks="loss"
)
CHANNEL_LOSS = Setting(
    "channel_loss",
    0.0,
    "The share of the loss that judges each channel alone.",
    group="Negatives and loss",
    at_least=0,
    at_most=1,
    when=SEVERAL_CHANNELS,
)
SHARED_NEGATIVES = Setting(
    "shared_negatives",
    0,
    "Judged alone, a channel that ends in a dot product faces this many items in a softmax; 0 is off.",
    group="Negatives and loss",
    at_least=0,
    at_most=2048,
    when=When("a channel loss or pre-training, which judge each channel alone", judges_channels_alone),
)

OPTIMISER = Setting(
    "optimiser", "adam", "The paper names SGD; NCF uses Adam.", group="Optimiser", choices=("adam", "sgd")
)
RATE = Setting(
    "rate",
    0.01,
    "The size of each update.",
    label="Learning rate",
    group="Optimiser",
    above=0,
    at_most=1e6,
    search=Between(0.003, 0.05),
)
BATCH = Setting(
    "batch", 2048, "Interactions per update, each with its negatives.", group="Optimiser", at_least=1, at_most=262_144
)
DECAY = Setting(
    "decay",
    0.0,
    "Weight decay: how hard embeddings are pulled to zero.",
    label="Regularisation",
    group="Optimiser",
    at_least=0,
    at_most=100,
    search=Between(0.03, 2.0),
)
USE_PENALTY = Setting(
    "use_penalty",
    0.0,
    "An L2 penalty on a dot product's two vectors, paid at each use.",
    label="Penalty per use",
    group="Optimiser",
    at_least=0,
    at_most=1,
)
CLIPPING = Setting(
    "clipping",
    4.0,
    "Shorten the layers' gradient when it is this many times as long as usual; 0 is off.",
    group="Optimiser",
    at_least=0,
    at_most=100,
)
AVERAGING = Setting(
    "averaging",
    0.15,
    "Score with weights averaged over this last share of training.",
    group="Optimiser",
    at_least=0,
    at_most=1,
)
PRETRAIN_EPOCHS = Setting(
    "pretrain_epochs",
    0,
    "For this many epochs, channels learn alone.",
    label="Pre-training epochs",
    group="Optimiser",
    at_least=0,
    at_most=1000,
    when=SEVERAL_CHANNELS,
)
FUSED_RATE = Setting(
    "fused_rate",
    0.2,
    "Multiplies the learning rate once fused.",
    label="Rate after pre-training",
    group="Optimiser",
    above=0,
    at_most=1,
    when=When("pre-training", lambda settings: settings.get("pretrain_epochs")),
)
BFLOAT16 = Setting(
    "bfloat16",
    True,
    "Train the towers in half precision, if the processor has it built in.",
    label="bfloat16",
    group="Optimiser",
    when=When(f"{MIN_BFLOAT16_FACTORS} factors or more", lambda settings: settings.factors >= MIN_BFLOAT16_FACTORS),
)
DEVICE = Setting(
    "device",
    "auto",
    "Where to train; auto takes a GPU only if a trial on it works.",
    group="Optimiser",
    choices=("auto", "cpu", "cuda"),
)

EPOCHS = Setting("epochs", 20, "The most passes over the training data.", group="", at_least=1, at_most=1000)
PATIENCE = Setting(
    "patience",
    5,
    "Stop after this many epochs without a better NDCG; 0 never does.",
    group="Protocol",
    at_least=0,
    at_most=1000,
    when=When("validation", lambda settings: settings.get("validation")),
)
SEED = Setting("seed", 0, "Fixes the starting weights and every draw.", group="Protocol", at_least=0, below=2**32)

OF_EPOCHS = (EPOCHS, PATIENCE, SEED)
OF_GRADIENT_TRAINING = (
    FACTORS,
    SAMPLER,
    NEGATIVES,
    LOSS,
    OPTIMISER,
    RATE,
    BATCH,
    CLIPPING,
    AVERAGING,
    DEVICE,
    *OF_EPOCHS,
)
OF_TOWERS = (DEPTH, BFLOAT16)
OF_DOT_PRODUCTS = (SHARED_NEGATIVES, USE_PENALTY)
