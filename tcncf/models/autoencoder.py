"""The autoencoder that gives AIP its codes: one for users' interaction vectors, one for items'."""

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from tcncf.core.progress import Report
from tcncf.models.optimiser import Group, Optimiser
from tcncf.models.sparse import SparseMatrix

STEPS = 30
RATE = 0.05
STARTING_SPREAD = 0.1
# Per row of the data. It only keeps the decoder's equations solvable.
RIDGE = 1e-4
# Codes are scaled to this standard deviation, which is about that of a trained embedding.
CODE_SPREAD = 0.25


class Autoencoder(nn.Module):
    """code = sigmoid(W x + b) and reconstruction = V code, for x an interaction vector of length 1.

    It is frozen, except within `fit`.
    """

    mean: Tensor
    spread: Tensor

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.encoder = nn.Parameter(torch.zeros(inputs, width), requires_grad=False)
        self.bias = nn.Parameter(torch.zeros(width), requires_grad=False)
        self.decoder = nn.Parameter(torch.zeros(inputs, width), requires_grad=False)
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("spread", torch.ones(width))

    def hidden(self, vectors: SparseMatrix) -> Tensor:  # (rows, inputs) -> (rows, width)
        """Centred on zero, which a linear decoder learns from much sooner."""
        return torch.sigmoid(vectors @ self.encoder + self.bias) - 0.5

    def forward(self, matrix: sparse.csr_array) -> Tensor:
        """The codes of a matrix's rows, standardised as on the training data."""
        return (self.hidden(unit_rows(matrix)) - self.mean) / self.spread

    def encode_and_decode(self, vector: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
        """One row's code and reconstruction."""
        reconstruction = self.decoder @ self.hidden(unit_rows(vector))[0]
        return self(vector)[0].numpy(), reconstruction.numpy()

    def squared_error(self, clean: SparseMatrix, hidden: Tensor) -> Tensor:
        """|X - H V'|^2, less the constant |X|^2. Multiplied out, it never forms the dense reconstruction."""
        own_length = (hidden * (hidden @ (self.decoder.T @ self.decoder))).sum()
        agreement = (hidden * (clean @ self.decoder)).sum()
        return own_length - 2 * agreement

    def fit(self, matrix: sparse.csr_array, corruption: float, seed: int, report: Report) -> None:
        """Alternate the decoder that is best for the encoder with a gradient step on the encoder."""
        random = np.random.default_rng(seed)
        clean = unit_rows(matrix)
        self.encoder.copy_(torch.from_numpy(random.normal(0, STARTING_SPREAD, self.encoder.shape)))
        optimiser = Optimiser("adam", Group({"encoder": self.encoder, "bias": self.bias}))
        self._let_encoder_learn(True)
        for step in range(STEPS):
            report(step / STEPS)
            hidden = self.hidden(corrupted(clean, corruption, random))
            self._solve_decoder(clean, hidden.detach())
            self.squared_error(clean, hidden).backward()
            optimiser.step(RATE)
        self._let_encoder_learn(False)

        hidden = self.hidden(clean)
        self._solve_decoder(clean, hidden)
        self.mean.copy_(hidden.mean(0))
        self.spread.fill_(hidden.std(0, correction=0).mean().clamp(min=1e-6) / CODE_SPREAD)

    def _solve_decoder(self, clean: SparseMatrix, hidden: Tensor) -> None:
        """Least squares: V = X'H (H'H)^-1"""
        ridge = RIDGE * len(hidden) * torch.eye(hidden.shape[1], device=hidden.device)
        self.decoder.copy_((clean.T @ hidden) @ torch.linalg.inv(hidden.T @ hidden + ridge))

    def _let_encoder_learn(self, learns: bool) -> None:
        self.encoder.requires_grad_(learns)
        self.bias.requires_grad_(learns)


def unit_rows(matrix: sparse.csr_array) -> SparseMatrix:
    counts = np.diff(matrix.indptr)
    values = np.repeat(np.maximum(counts, 1) ** -0.5, counts)
    return SparseMatrix(sparse.csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape))


def corrupted(clean: SparseMatrix, share: float, random: np.random.Generator) -> SparseMatrix:
    """Dropout: a share of the entries is hidden, and the rest make up for them."""
    if share == 0:
        return clean
    noisy = clean.matrix.copy()
    noisy.data = np.where(random.random(noisy.nnz) < share, 0, noisy.data / (1 - share))
    return SparseMatrix(noisy)
