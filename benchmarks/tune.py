"""Choose every preset's defaults with the studies' own tuner, and write tcncf/training/tuned.json.

    python benchmarks/tune.py small
    python benchmarks/tune.py large --source ML_1M [--models A,B]

Every preset gets the same number of trials, and the first of them is its present default. No test item is scored.
"""

import json
from typing import Any

import typer

import tcncf
from tcncf.core import files, registry
from tcncf.training import defaults

# A middling size, since one recipe serves them all.
FACTORS = 32
TRIALS = {"small": 8, "large": 4}
EPOCHS = {"small": 16, "large": 12}
# SASRec needs more epochs to level off.
EPOCHS_OF_SASREC = 24
# Models made for another question are tuned on it, and on the shop, since the sample has few users to test there.
QUESTIONS = {"tcncf-trend": "future", "trending": "future", "ease-trend": "future", "tcncf-content": "new-items"}


def tuned_values(model: str, anchor: str, source: str, present: dict[str, Any]) -> dict[str, Any]:
    question = QUESTIONS.get(model, "last")
    data = tcncf.load(source or ("sample" if question == "last" else "shop"), quiet=True)
    epochs = EPOCHS_OF_SASREC if model == "sasrec" else EPOCHS[anchor]
    search = tcncf.tune(data, model, TRIALS[anchor], split=question, factors=FACTORS, epochs=epochs)
    print(model, search.table.to_string(), sep="\n", flush=True)
    assert search.best is not None
    size = tcncf.split_of(data, search.settings).size
    values = present | search.values_of(search.best) | {"interactions": size.interactions}
    if "epochs" in search.settings:
        values["epochs"] = len(search.best.curve)
    if "decay" in values:
        values["decay"] = round(values["decay"] / defaults.decay_scale(size, search.settings.batch), 4)
    return values


def has_own_defaults(model: registry.Component) -> bool:
    return not model.like and any(setting.search for setting in model.settings)


def main(anchor: str, source: str = "", models: str = "") -> None:
    every_model = [name for name, model in registry.components("model").items() if has_own_defaults(model)]
    for model in models.split(",") if models else every_model:
        present = json.loads(defaults.TUNED.read_text()).get(model, {}).get(anchor, {})
        values = tuned_values(model, anchor, source, present)
        tuned = json.loads(defaults.TUNED.read_text())  # again, since the other anchor may be running too
        tuned.setdefault(model, {})[anchor] = values
        files.write(defaults.TUNED, json.dumps(tuned, indent=1, sort_keys=True) + "\n")


if __name__ == "__main__":
    typer.run(main)
