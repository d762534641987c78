"""The curator (section 4.3): a network compares the candidates in pairs, and a preference matrix ranks them."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from guided_fill.curation.crop import Crops, auto_crop
from guided_fill.models import open_session
from guided_fill.models.loaded import per_process
from guided_fill.patchmatch.draft import Draft
from guided_fill.scene import Scene

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

NETWORK = Path(__file__).with_name("curator.onnx")
LEFT, TIE, RIGHT = range(3)


def curate(scene: Scene, coarse: np.ndarray, drafts: list[Draft]) -> list[float]:
    """Each candidate's mean preference over the others, from -1 to 1."""
    verdicts = pair_verdicts(auto_crop(scene, coarse, [draft.canvas for draft in drafts]))
    return preference_matrix(verdicts).mean(1).tolist()


def pair_verdicts(crops: Crops) -> np.ndarray:
    """(n, n, 3): the chances of LEFT, TIE and RIGHT with candidate i on the left and j on the right."""
    return _session().run(None, crops._asdict())[0]


def preference_matrix(verdicts: np.ndarray) -> np.ndarray:
    """M. Each pair is judged both ways round, so M = -M^T exactly and the candidates' order cannot matter."""
    leaning = verdicts[..., LEFT] - verdicts[..., RIGHT]
    return (leaning - leaning.swapaxes(-1, -2)) / 2


@per_process
def _session() -> "InferenceSession":
    return open_session(NETWORK.read_bytes())
