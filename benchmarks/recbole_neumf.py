"""Train RecBole's NeuMF on a split written by speed.py; runs in RecBole's own environment.

Usage: recbole_neumf.py FOLDER FACTORS BATCH EPOCHS [TARGET_HR]. BATCH 0 is RecBole's default.
The last line printed is JSON: seconds and sampled HR@10 per epoch. Only training is timed.
"""

import json
import sys
import time

import numpy as np
import torch

# RecBole 1.2.1 reads aliases that NumPy 2 removed.
vars(np).update(float_=np.float64, complex_=np.complex128, unicode_=np.str_)

from recbole.config import Config  # noqa: E402
from recbole.data import create_dataset, data_preparation  # noqa: E402
from recbole.model.general_recommender import NeuMF  # noqa: E402
from recbole.trainer import Trainer  # noqa: E402
from recbole.utils import init_seed  # noqa: E402


def main(folder: str, factors: int, batch: int, epochs: int, target: float) -> None:
    config = Config(
        model="NeuMF",
        dataset="split",
        config_dict={
            "data_path": folder,
            "checkpoint_dir": folder,
            "load_col": {"inter": ["user_id", "item_id"]},
            "eval_args": {"split": {"RS": [1, 0, 0]}, "order": "RO", "mode": "uni100"},
            "mf_embedding_size": factors,
            "mlp_embedding_size": 2 * factors,
            "mlp_hidden_size": [2 * factors, factors],
            "dropout_prob": 0.0,
            "train_neg_sample_args": {"distribution": "uniform", "sample_num": 4},
            "use_gpu": False,
            **({"train_batch_size": batch} if batch else {}),
        },
    )
    init_seed(config["seed"], config["reproducibility"])
    dataset = create_dataset(config)
    loader = data_preparation(config, dataset)[0]
    model = NeuMF(config, loader.dataset)
    trainer = Trainer(config, model)

    def indices(field: str, ids: np.ndarray) -> torch.Tensor:
        known = dataset.field2token_id[field]
        return torch.tensor([known.get(str(i), 0) for i in range(ids.max() + 1)])[ids]

    held_out = np.load(f"{folder}/held_out.npz")
    items = indices("item_id", held_out["candidates"])
    users = indices("user_id", held_out["users"])[:, None].expand_as(items)
    seconds, hit_rates = [], []
    for epoch in range(epochs):
        start = time.perf_counter()
        trainer._train_epoch(loader, epoch)
        seconds.append(time.perf_counter() - start)
        with torch.no_grad():
            scores = model.eval()(users.flatten(), items.flatten()).view(items.shape)
        hit_rates.append(((scores >= scores[:, :1]).sum(1) <= 10).float().mean().item())
        if hit_rates[-1] >= target:
            break
    print(json.dumps({"epoch_seconds": seconds, "hr@10": hit_rates}))


if __name__ == "__main__":
    folder, factors, batch, epochs, *target = sys.argv[1:]
    main(folder, int(factors), int(batch), int(epochs), float(target[0]) if target else 1.0)
