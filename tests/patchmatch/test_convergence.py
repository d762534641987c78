import cv2
import numpy as np
import pytest

from benchmarks import decay
from guided_fill.patchmatch.convergence import levels, worst_case_transition
from guided_fill.patchmatch.graph import scan_lines
from guided_fill.patchmatch.search import Buckets, shrinking_windows

RUNS = 600


def three_sigmas(chance):
    return 3 * np.sqrt(chance * (1 - chance) / RUNS) + 1 / RUNS


@pytest.mark.parametrize("method", ["patchmatch", "csh"])
def test_the_measured_decay_stays_under_the_bound(method):
    picture = cv2.GaussianBlur(np.random.default_rng(1).random((40, 40, 3)), (0, 0), 1.5)
    picture = cv2.normalize(picture, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
    for measured, bound in decay.on_a_photo(picture[:9, :9], picture[12:, 12:], method, [12, 24], 8, RUNS):
        assert (measured <= bound + three_sigmas(bound)).all()
        assert bound[-1] < 0.95 * bound[0], "a bound of 1 would hold for any search"
        assert measured[1] > 0


def test_uniform_search_on_noise_follows_the_bound_exactly():
    (measured, bound), factor = decay.on_noise(10, 20, 15, RUNS)
    assert factor == pytest.approx((1 - 1 / 256) ** 36)
    np.testing.assert_allclose(bound, factor ** np.arange(16))
    assert (np.abs(measured - bound) <= three_sigmas(bound)).all()


def test_levels_by_hand():
    graph, _ = scan_lines(np.arange(1), np.arange(2), np.ones((1, 2), bool))
    energies = np.array([[[1.0, 5, 7, 9]], [[8, 0, 8, 8]]])
    # Only the parent's best match moves onto the child's, so a child that is still bad rules that one out.
    assert levels(energies, graph, 1, 4) == {1: 4, 0: 5}
    assert levels(energies, graph, 0, 4) == {0: 4}


def test_the_worst_case_transition_against_plain_loops():
    energy, kernel = np.random.default_rng(0).random((7, 9)), shrinking_windows(8)
    bad = energy >= 0.2
    chances = [
        np.prod([bad[max(y - r, 0) : y + r + 1, max(x - r, 0) : x + r + 1].mean() for r in kernel.radii])
        for y, x in np.argwhere(bad)
    ]
    assert worst_case_transition(energy, 0.2, kernel, Buckets(), 0) == pytest.approx(max(chances))
