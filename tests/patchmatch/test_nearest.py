from importlib.resources import files

import cv2
import numpy as np
import pytest

from guided_fill import FillError
from guided_fill.patchmatch import nearest_patches
from guided_fill.patchmatch.convergence import all_energies

METHODS = ["patchmatch", "uniform", "csh"]
PHOTO = cv2.imread(str(files("guided_fill") / "cli/sample/otters.jpg"))


def random_pictures(channels, dtype=np.uint8):
    rng = np.random.default_rng(0)
    return [(rng.random((*shape, channels)) * 255).astype(dtype) for shape in ((14, 17), (19, 16))]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("k", "patch", "channels", "dtype"),
    [(1, 7, 3, np.uint8), (4, 3, 1, np.uint8), (3, 11, 4, np.uint8), (2, 8, 6, np.uint8), (3, 1, 3, np.float32)],
)
def test_matches_are_distinct_ordered_and_measured_plainly(method, k, patch, channels, dtype):
    query, database = random_pictures(channels, dtype)
    found = nearest_patches(query, database, k=k, patch=patch, method=method, iterations=2)
    assert found.positions.shape == (15 - patch, 18 - patch, k, 2)
    assert found.positions.min() >= 0
    assert (np.diff(found.distances) >= 0).all()
    for y, x in np.ndindex(found.distances.shape[:2]):
        assert len({tuple(place) for place in found.positions[y, x]}) == k
        ours = query[y : y + patch, x : x + patch].astype(float)
        plain = [np.square(ours - database[v : v + patch, u : u + patch]).sum() for v, u in found.positions[y, x]]
        np.testing.assert_allclose(found.distances[y, x], plain)


@pytest.mark.parametrize("method", ["patchmatch", "csh"])
@pytest.mark.parametrize("corners", [(0.5, 0.6, 0.55, 0.7), (0.8, 0.2, 0.85, 0.5), (0.55, 0.15, 0.5, 0.3)])
def test_twenty_iterations_come_within_five_percent_of_exact_search(method, corners):
    y, x, v, u = (np.array(corners) * (PHOTO.shape[:2] * 2)).astype(int)
    query, database = PHOTO[y : y + 64, x : x + 64], PHOTO[v : v + 96, u : u + 96]
    exact = all_energies(query, database, 7).min((1, 2)).mean()
    found = nearest_patches(query, database, method=method, iterations=20).distances.mean()
    assert exact <= found <= 1.05 * exact


def test_the_k_best_are_found_in_a_small_database():
    query, database = random_pictures(3)
    exact = np.sort(all_energies(query, database, 7).reshape(8, 11, -1))[..., :5]
    np.testing.assert_array_equal(nearest_patches(query, database, k=5, iterations=30).distances, exact)


@pytest.mark.parametrize("method", METHODS)
def test_a_seed_repeats_and_more_iterations_never_do_harm(method):
    def distances(iterations, seed=0):
        return nearest_patches(PHOTO[:40, :40], PHOTO[50:130, :90], method=method, iterations=iterations, seed=seed)[1]

    assert np.array_equal(distances(2), distances(2))
    assert not np.array_equal(distances(1), distances(1, seed=1))
    assert (distances(3) <= distances(1)).all()
    assert distances(1).mean() < distances(0).mean()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"k": 0}, "k must be"),
        ({"k": 1000}, "only 130 patches"),
        ({"patch": 15}, "17 x 14, smaller than a 15 px patch"),
        ({"patch": 2.5}, "patch must be"),
        ({"iterations": -1}, "iterations must be"),
        ({"method": "kd-tree"}, "patchmatch, uniform, csh"),
        ({"query": np.zeros((9, 9))}, "1 channels but the database has 3"),
        ({"query": np.full((9, 9, 3), np.nan)}, "NaN"),
        ({"database": "photo.jpg"}, "height x width"),
    ],
)
def test_bad_arguments_are_named(changes, message):
    query, database = random_pictures(3)
    with pytest.raises(FillError, match=message):
        nearest_patches(**{"query": query, "database": database, **changes})
