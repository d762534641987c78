"""Random shapes, types, masks and options."""

import os
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numba.core.dispatcher import Dispatcher
from scenes import fill

from guided_fill import FillError
from guided_fill.compiled import CHECKS_BOUNDS
from guided_fill.patchmatch.search import Energy, Field, Graph, Sweep, iterate
from guided_fill.patchmatch.simd import padded_empty
from guided_fill.warmup import compile_kernels

WHITES = {np.uint8: 255, np.uint16: 65535, np.float32: 1}


@pytest.fixture(scope="module")
def no_compiling_after_the_warm_up():
    """Strictest in the second run below, where nothing has been compiled before."""

    def variants():
        modules = [module for name, module in sys.modules.items() if name.startswith("guided_fill")]
        kernels = {item for module in modules for item in vars(module).values() if isinstance(item, Dispatcher)}
        return {(kernel.__name__, signature) for kernel in kernels for signature in kernel.signatures}

    compile_kernels()
    before = variants()
    yield
    assert before and variants() == before


def random_mask(shape, rng):
    mask = np.zeros(shape, np.uint8)
    for _ in range(rng.integers(1, 4)):
        ends = rng.integers(shape[::-1], size=(2, 2)).tolist()
        width = int(rng.choice([1, 3, max(min(shape) // 4, 1), max(min(shape) // 2, 1)]))
        cv2.line(mask, ends[0], ends[rng.integers(2)], 255, width)
    return mask


@pytest.mark.usefixtures("no_compiling_after_the_warm_up")
@settings(max_examples=120)
@given(
    shape=st.tuples(st.integers(1, 130), st.integers(1, 130)).map(
        lambda s: s if s[0] % 8 == 0 else (s[0] + 20, s[1] + 20)
    ),
    channels=st.sampled_from([(), (1,), (2,), (3,), (4,)]),
    dtype=st.sampled_from(list(WHITES)),
    guides=st.sampled_from(["auto", [], ["structure"], ["depth", "segmentation"]]),
    grow=st.sampled_from([0, 0, 2, None]),
    switches=st.fixed_dictionaries(dict.fromkeys(["linear", "source", "coarse", "feather", "flat"], st.booleans())),
    seed=st.integers(0, 2**70),
)
def test_any_fill_is_complete_confined_and_blind_to_the_hole(shape, channels, dtype, guides, grow, switches, seed):
    rng, white = np.random.default_rng(seed), WHITES[dtype]
    photo = ((0.6 + (0 if switches["flat"] else 0.1) * rng.random(shape + channels)) * white).astype(dtype)
    mask = random_mask(shape, rng)
    mask = cv2.blur(mask, (3, 3)) | mask if switches["feather"] else mask
    options = {"guides": guides, "grow": grow, "seed": seed, "linear": switches["linear"]}
    if switches["source"]:
        options["source"] = np.indices(shape)[1] >= shape[1] // 2
    if switches["coarse"]:
        options["coarse"] = np.full((*rng.integers(1, 200, 2), *channels), 0.65 * white).astype(dtype)
    blanked = photo.copy()
    blanked[mask > 0] = 0.01 * white
    try:
        result = fill(photo, mask, **options)
    except FillError as error:
        assert "nothing to copy from" in str(error)
        return

    grown = np.zeros(shape, np.float32)
    grown[result.box.slices] = result.mask
    assert (grown >= mask / 255 - 1e-6).all() and (grow != 0 or np.array_equal(grown > 0, mask > 0))
    assert (result.image.shape, result.image.dtype) == (photo.shape, photo.dtype)
    assert np.array_equal(result.image[grown == 0], photo[grown == 0])
    blind = fill(blanked, mask, **options)
    assert np.array_equal(blind.layer, result.layer)
    assert (np.abs(blind.layer / white - 0.65) < 0.2).all()


def test_the_kernels_stay_within_their_arrays():
    if CHECKS_BOUNDS:
        # The checks must be able to fail: this query patch hangs over its picture's edge.
        pixels, one = padded_empty((8, 8), np.uint32), np.zeros((1, 1, 2), np.int32)
        graph = Graph(np.array([[0, 3]], np.int32), np.zeros(1, np.int32), np.full((1, 1), -1, np.int32), one)
        with pytest.raises(IndexError):
            iterate(
                Field(one, np.zeros((1, 1))), Energy(pixels, pixels, np.zeros((2, 2), np.uint8), 7), Sweep(graph), 0
            )
    else:
        tests = [__file__, Path(__file__).parents[1] / "patchmatch"]
        command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *tests]
        run = subprocess.run(command, env={**os.environ, "NUMBA_BOUNDSCHECK": "1"}, capture_output=True, text=True)
        assert run.returncode == 0, run.stdout
