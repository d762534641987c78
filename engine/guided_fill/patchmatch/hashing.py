"""The hash tables of coherency sensitive hashing (Korman and Avidan 2011)."""

import cv2
import numpy as np

from guided_fill.patchmatch.search import Buckets

_WALSH = np.array([[1, 1, 1, 1], [1, 1, -1, -1], [1, -1, -1, 1]], np.float32)
_BRIGHTNESS_KERNELS = ((0, 0), (0, 1), (1, 0), (1, 1), (0, 2), (2, 0))
"""By sequency down and across."""
_BUCKET_SIZE = 4


def projections(picture: np.ndarray, patch: int) -> np.ndarray:
    """(kernels, rows, columns): each patch on the first Walsh-Hadamard kernels, with one mean per colour difference."""
    values = picture.astype(np.float32)
    brightness = values.mean(2)
    waves = _WALSH[:, (np.arange(patch) * 4 + 2) // patch]
    planes = [(brightness, kernel) for kernel in _BRIGHTNESS_KERNELS]
    planes += [(values[..., lane] - brightness, (0, 0)) for lane in range(1, values.shape[2])]
    rows, columns = (size - patch + 1 for size in brightness.shape)
    filtered = (cv2.sepFilter2D(plane, -1, waves[x], waves[y], anchor=(0, 0)) for plane, (y, x) in planes)
    return np.stack([plane[:rows, :columns] for plane in filtered])


def hash_table(query: np.ndarray, database: np.ndarray, rng: np.random.Generator) -> Buckets:
    """One random table over two sets of projections. Each is cut into bins of equal share, shifted at random."""
    sample = database.reshape(len(database), -1)[:, rng.integers(database[0].size, size=1024)]
    bins, spreads = np.ones(len(sample), int), sample.std(1) + 1e-6
    # The widest projections get the most bins, until the buckets are small.
    while bins.prod() * _BUCKET_SIZE < database[0].size:
        bins[np.argmax(spreads / bins)] += 1
    of_query, of_database, count = np.zeros(query.shape[1:], np.int32), np.zeros(database.shape[1:], np.int32), 1
    for kernel in np.flatnonzero(bins > 1):
        edges = np.quantile(sample[kernel], (np.arange(bins[kernel]) + rng.random()) / bins[kernel])
        for codes, values in ((of_query, query), (of_database, database)):
            codes += count * np.searchsorted(edges, values[kernel])
        count *= bins[kernel] + 1
    starts = np.concatenate([[0], np.bincount(of_database.ravel(), minlength=count).cumsum()])
    members = np.column_stack(np.divmod(np.argsort(of_database, axis=None, kind="stable"), database.shape[2]))
    return Buckets(of_query.ravel(), of_database, starts.astype(np.int32), members.astype(np.int32))
