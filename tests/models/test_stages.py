"""The networks in their places in the pipeline, played by tiny graphs."""

from itertools import combinations

import numpy as np
import pytest
import stand_ins
from scenes import scene_round
from stand_ins import install

import guided_fill
from guided_fill import regions
from guided_fill.coarse import coarse_fill
from guided_fill.coarse.lama import lama_fill
from guided_fill.guides import GUIDES, guidance
from guided_fill.guides.segmentation import region_codes
from guided_fill.models import Inference, Networks
from guided_fill.stages import Stages

RNG = np.random.default_rng(0)


def halves():
    """Rough red on the left, and smooth blue on the right."""
    picture = np.full((140, 200, 3), (40, 60, 200), np.uint8)
    picture[:, :100] = RNG.normal((200, 70, 40), 12, (140, 100, 3)).clip(0, 255)
    return picture


@pytest.mark.parametrize(
    ("shape", "hole"), [((300, 400), np.s_[90:170, 120:220]), ((900, 3000), np.s_[:400, 600:2400])]
)
def test_lamas_answer_lands_where_its_question_came_from(shape, hole):
    y, x = np.indices(shape)
    photo, mask = (
        np.dstack([250 * y / shape[0], 250 * x / shape[1], 0 * x + 77]).astype(np.uint8),
        np.zeros(shape, np.uint8),
    )
    mask[hole] = 1

    class Extrapolating:
        def infer(self, name, picture, hidden):
            assert picture.shape == (512, 512, 3) and (picture[~hidden, 2] == 77).all()
            # The first 80 rows or more are the scene itself, whose ramps are planes.
            places = np.dstack([*np.indices(hidden.shape), np.ones(hidden.shape)])
            known = ~hidden & (places[..., 0] < 80) & (places[..., 1] < 400)
            return Inference((places @ np.linalg.lstsq(places[known], picture[known])[0]).astype(np.float32), "cpu", "")

    scene = scene_round(photo, mask)
    level = scene.preview
    truth = photo[scene.box.slices][level.scale // 2 :: level.scale, level.scale // 2 :: level.scale]
    assert np.abs(lama_fill(scene, Extrapolating())[..., :3] - truth[level.window.slices]).max() < 2.5


def test_only_the_largest_regions_go_through_lama(monkeypatch):
    install(monkeypatch, "lama", stand_ins.lama())
    monkeypatch.setattr(regions, "WITH_NETWORKS", 2)
    passes, run = [], Networks.run
    monkeypatch.setattr(
        Networks, "run", lambda self, name, *pictures: passes.append(name) or run(self, name, *pictures)
    )
    photo, mask = np.tile(halves(), (1, 3, 1)), np.zeros((140, 600), bool)
    mask[40:100, 70:130] = mask[50:90, 280:320] = mask[50:80, 480:510] = True
    result = guided_fill.fill(photo, mask, guides=[], models=["lama"])
    assert passes == ["lama"] * 2
    assert result.stages["coarse"].implementation == "LaMa"


def test_lamas_picture_is_the_coarse_fill(monkeypatch):
    install(monkeypatch, "lama", stand_ins.lama())
    mask = np.zeros((140, 200), np.uint8)
    mask[40:100, 70:130] = 1
    coarse = coarse_fill(scene_round(halves(), mask), None, RNG, Stages(Networks("required")))
    # The stand-in paints the hole with the mean colour, which the photo has nowhere.
    assert coarse.invented
    assert np.abs(coarse.canvas[10:-10, 10:-10, :3] - (120, 65, 120)).max() < 4


def test_the_depth_network_makes_the_depth_guide(monkeypatch):
    install(monkeypatch, "depth", stand_ins.depth())
    stages = Stages(Networks("required"))
    guide = GUIDES["depth"](halves(), stages)
    assert guide[:, :90].mean() > guide[:, 110:].mean() + 70
    assert stages.record["depth"].implementation == "Depth Anything V2 Small"


def test_the_built_in_depth_puts_low_and_sharp_things_near():
    guide = GUIDES["depth"](halves(), Stages(Networks("builtin")))
    assert guide[-20:].mean() > guide[:20].mean() + 30
    assert guide[:, :90].mean() > guide[:, 110:].mean() + 10


@pytest.mark.parametrize("models", ["builtin", "dinov2"])
def test_segmentation_gives_the_halves_different_regions(models, real_weights):
    if models == "dinov2":
        real_weights("dinov2")
    guide = GUIDES["segmentation"](halves(), Stages(Networks("builtin" if models == "builtin" else "required")))
    labels = np.square(guide[..., None, :] - region_codes()).sum(-1).argmin(-1)
    assert not set(labels[:, :85].ravel()) & set(labels[:, 115:].ravel())


def test_no_two_regions_are_closer_than_any_others():
    distances = [np.linalg.norm(a - b) for a, b in combinations(region_codes(), 2)]
    assert max(distances) == pytest.approx(min(distances))


def test_structure_flattens_texture_and_keeps_the_edge():
    guide = GUIDES["structure"](halves(), Stages(Networks("builtin")))
    assert guide[:, :95, 0].std() < 2
    assert (guide[:, 98, 0] - guide[:, 101, 0]).min() > 140


@pytest.mark.parametrize(
    ("names", "colour_share"), [(("structure",), 0.3), (("depth",), 0.6), (("structure", "segmentation"), 0.3)]
)
def test_guides_are_weighted_by_equation_one(names, colour_share):
    widths = {"structure": 3, "depth": 1, "segmentation": 4}
    maps = {name: np.full((16, 16, widths[name]), 100, np.float32) for name in names}
    for channels in maps.values():
        channels[8:] += 40
    channels, weight = guidance(maps, names)
    cost = weight * np.square(channels[0, 0] - channels[-1, 0].astype(float)).sum()
    # The same step in all three colours costs 3 * 40**2.
    assert cost / (3 * 40**2) == pytest.approx((1 - colour_share) / colour_share, rel=0.03)
