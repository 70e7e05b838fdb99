"""The example of He et al. 2017: four users whose similarities do not fit on a plane."""

import numpy as np

ITEMS_OF_USERS = [{1, 2, 3, 5}, {2, 3}, {2, 3, 4}, {1, 3, 4, 5}]
JACCARD = np.array([[len(a & b) / len(a | b) for b in ITEMS_OF_USERS] for a in ITEMS_OF_USERS])
# User 2 is more like user 3 than like user 1, so they lie this share of the way from 1 to 3.
PLACE_OF_SECOND = 0.7


def on_a_plane(degrees: float) -> np.ndarray:
    """(4, 2) unit vectors. The first three keep their own order of similarity; user 4 points where told."""
    third = np.arccos(JACCARD[0, 2])
    angles = np.array([0, PLACE_OF_SECOND * third, third, np.radians(degrees)])
    return np.column_stack([np.cos(angles), np.sin(angles)])


def in_space() -> np.ndarray:
    """(4, 3) unit vectors whose dot products are close to the Jaccard indices: the three leading eigenvectors."""
    values, axes = np.linalg.eigh(JACCARD)
    vectors = axes[:, -3:] * np.sqrt(values[-3:])
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def similarities_to_fourth(vectors: np.ndarray) -> np.ndarray:
    return vectors[:3] @ vectors[3]


def is_in_true_order(similarities: np.ndarray) -> bool:
    first, second, third = similarities
    return bool(first > third > second)
