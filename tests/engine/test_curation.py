import cv2
import numpy as np
import pytest
from scenes import disc, landscape, scene_round

from guided_fill.curation import LEFT, NETWORK, RIGHT, pair_verdicts, preference_matrix
from guided_fill.curation.crop import SIDE, auto_crop
from guided_fill.patchmatch.pyramid import TEXTURE
from guided_fill.planning import Plan
from guided_fill.scene import Scene
from training.labels import error, pair_labels, photo_of, split

PHOTO = landscape()[0]


@pytest.fixture(scope="module")
def crops():
    """The true picture, then ever more blurred fills."""
    scene = scene_round(PHOTO, disc(PHOTO.shape, 100))
    level, elsewhere = scene.preview, Plan(disc(PHOTO.shape, 1, (0, 0)).view(np.uint8), 0, None, None)
    whole = Scene.cut(PHOTO, elsewhere, scene.hole, [scene.box], False)
    truth = whole.levels[0].halved().pixels[level.window.slices]
    canvases = [truth.copy()]
    for sigma in (1, 2, 4):
        canvases.append(cv2.GaussianBlur(truth, (0, 0), sigma))
        canvases[-1][..., TEXTURE] /= 1 + sigma / 2
    return auto_crop(scene, truth.copy(), [level.restore(canvas) for canvas in canvases])


def test_the_crop_is_about_a_quarter_hole(crops):
    assert crops.candidates.shape == (4, SIDE, SIDE, 4)
    assert crops.mask.mean() / 255 == pytest.approx(0.25, abs=0.03)


def test_the_curator_prefers_the_true_picture_to_smooth_ones(crops):
    scores = preference_matrix(pair_verdicts(crops)).mean(1)
    assert scores.argmax() == 0 and scores[0] > scores[-1] + 0.3


@pytest.mark.parametrize("order", [[1, 0], [3, 1, 2, 0], [0, 1, 2, 3] * 3])
def test_the_matrix_is_antisymmetric_for_any_number_and_order(crops, order):
    def matrix(order):
        return preference_matrix(pair_verdicts(crops._replace(candidates=crops.candidates[order])))

    preferences = matrix(order)
    assert np.array_equal(preferences, -preferences.T) and preferences.any()
    np.testing.assert_allclose(matrix(order[::-1]), preferences[::-1, ::-1], atol=1e-4)


def test_the_network_is_small():
    assert NETWORK.stat().st_size < 10**7


def test_labels_prefer_the_nearer_fill_tie_close_ones_and_count_the_faults():
    perfect_edge = [0.3, 0.06, 0.5, 0, 1, 1, 0, 1]
    scores = np.array([perfect_edge] * 6)
    scores[1, :3] *= 1.001
    scores[2, :3] *= 1.2
    scores[3, 5], scores[4, 6], scores[5, 7] = 4, 1, 0.6
    labels = pair_labels(scores)
    assert labels[0, 1] not in (LEFT, RIGHT)
    assert (labels[0, 2:] == LEFT).all() and (labels[2:, 0] == RIGHT).all()
    assert error(scores).argmin() == 0


def test_no_photo_is_on_both_sides_of_the_split(tmp_path):
    for photo, hole in np.ndindex(20, 3):
        (tmp_path / f"my.photo{photo}.{hole}.npz").touch()
    training, validation = (set(map(photo_of, paths)) for paths in split(tmp_path))
    assert (len(training), len(validation)) == (17, 3) and not training & validation
