"""The autoencoder that gives AIP its codes: one for users' interaction vectors, one for items'."""

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from tcncf.core.progress import Report
from tcncf.models.lookup import sparse_product
from tcncf.models.optimiser import Group, Optimiser

STEPS = 30
RATE = 0.05


class Autoencoder(nn.Module):
    """code = sigmoid(W x + b) and reconstruction = V code, for x an interaction vector of length 1."""

    mean: Tensor
    spread: Tensor

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.encoder = nn.Parameter(torch.zeros(inputs, width), requires_grad=False)
        self.bias = nn.Parameter(torch.zeros(width), requires_grad=False)
        self.decoder = nn.Parameter(torch.zeros(inputs, width), requires_grad=False)
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("spread", torch.ones(width))

    def hidden(self, vectors: sparse.csr_array) -> Tensor:
        """Centred on zero, which a linear decoder learns from much sooner."""
        return (sparse_product(vectors, self.encoder) + self.bias).sigmoid() - 0.5

    def forward(self, matrix: sparse.csr_array) -> Tensor:
        """The codes of a matrix's rows, standardised as on the training data."""
        return (self.hidden(unit_rows(matrix)) - self.mean) / self.spread

    def encode_and_decode(self, vector: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
        """One row's code and reconstruction."""
        return self(vector)[0].numpy(), (self.decoder @ self.hidden(unit_rows(vector))[0]).numpy()

    def fit(self, matrix: sparse.csr_array, corruption: float, seed: int, report: Report) -> None:
        """Alternate a gradient step on the encoder with the decoder that is best for it.

        The squared error |X - H V'|^2 is |X|^2 - 2 <H, X V> + <H'H, V'V>, so the dense
        reconstruction is never formed and a step costs only as much as there are interactions.
        """
        random, clean = np.random.default_rng(seed), unit_rows(matrix)
        clean_columns = clean.T.tocsr()
        self.encoder.copy_(torch.from_numpy(random.normal(0, 0.1, self.encoder.shape)))
        optimiser = Optimiser("adam", Group([self.encoder, self.bias]))
        ridge = 1e-4 * clean.shape[0] * torch.eye(len(self.bias), device=self.bias.device)
        for step in range(STEPS + 1):
            report(step / STEPS)
            noisy, noisy_columns = clean, clean_columns
            if corruption and step < STEPS:
                noisy = clean.copy()
                noisy.data *= (random.random(clean.nnz) >= corruption) / np.float32(1 - corruption)
                noisy_columns = noisy.T.tocsr()
            hidden = self.hidden(noisy)
            self.decoder.copy_(sparse_product(clean_columns, hidden) @ torch.linalg.inv(hidden.T @ hidden + ridge))
            if step < STEPS:
                error = hidden @ (self.decoder.T @ self.decoder) - sparse_product(clean, self.decoder)
                gradient = error * (0.25 - hidden.square())
                self.encoder.grad, self.bias.grad = sparse_product(noisy_columns, gradient), gradient.sum(0)
                optimiser.step(RATE)
        self.mean.copy_(hidden.mean(0))
        self.spread.copy_(hidden.std(0, correction=0).mean().clamp(min=1e-6).expand_as(self.mean) * 4)


def unit_rows(matrix: sparse.csr_array) -> sparse.csr_array:
    counts = np.diff(matrix.indptr)
    values = np.repeat(np.maximum(counts, 1) ** -0.5, counts).astype(np.float32)
    return sparse.csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape)
