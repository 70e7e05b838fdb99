"""GMF's item embeddings as a flat map, epoch by epoch."""

import numpy as np
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from tcncf.data.attributes import tags
from tcncf.teaching.watched import Watched

SHOWN_FILMS = 600
GENRES = ["Action", "Children", "Comedy", "Drama", "Horror", "Romance", "Sci-Fi", "Thriller"]
OTHER = "other"
ERAS = ["before 1980", "1980-92", "1993-96", "1997-2002", "2003 on"]
ERA_STARTS = [1980, 1993, 1997, 2003]
# Keeps the search for the best side stable where a group has few films.
SHRINKAGE = 0.05


def shown_films(watched: Watched) -> np.ndarray:
    return watched.split.train.most_popular[:SHOWN_FILMS]


def eras_of(watched: Watched, films: np.ndarray) -> np.ndarray:
    years = watched.split.data.items.table["year"].iloc[films]
    return np.array(ERAS)[np.digitize(years, ERA_STARTS)]


def genres_of(watched: Watched, films: np.ndarray, wanted: list[str]) -> np.ndarray:
    """For each film, the first of the wanted genres that it has."""
    listed = tags(watched.split.data.items.table["genres"].iloc[films])
    groups = np.full(len(films), OTHER, object)
    for genre in reversed(wanted):
        groups[listed.index[listed == genre]] = genre
    return groups


def flat_map(watched: Watched, films: np.ndarray, groups: np.ndarray | None = None) -> np.ndarray:
    """(epochs + 1, films, 2). The axes are the last epoch's: its principal ones, or those that best part the groups."""
    last = watched.snapshots[-1][films]
    axes = PCA(2).fit(last).components_
    if groups is not None:
        parting = _parting_axes(last, groups)
        axes[: len(parting)] = parting
    places = []
    for snapshot in watched.snapshots:
        vectors = snapshot[films]
        places.append((vectors - vectors.mean(axis=0)) @ axes.T)
    return np.array(places)


def likeness_of_neighbours(places: np.ndarray, groups: np.ndarray) -> tuple[float, float]:
    """The share of coloured films whose nearest film on this map has their colour, and that share by chance."""
    distances = np.linalg.norm(places[:, None] - places[None], axis=-1)
    np.fill_diagonal(distances, np.inf)
    is_alike = groups[:, None] == groups[None]
    np.fill_diagonal(is_alike, False)
    coloured = np.flatnonzero(groups != OTHER)
    nearest = distances[coloured].argmin(axis=1)
    by_chance = is_alike[coloured].sum(axis=1) / (len(groups) - 1)
    return float(is_alike[coloured, nearest].mean()), float(by_chance.mean())


def _parting_axes(vectors: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """At most two, and one fewer than there are groups. A group of one film has no spread, and is left out."""
    names, sizes = np.unique(groups, return_counts=True)
    usable = names[sizes > 1]
    if len(usable) < 2:
        return np.empty((0, vectors.shape[1]))
    rows = np.isin(groups, usable)
    analysis = LinearDiscriminantAnalysis(solver="eigen", shrinkage=SHRINKAGE).fit(vectors[rows], groups[rows])
    return analysis.scalings_.T[: min(2, len(usable) - 1)]
