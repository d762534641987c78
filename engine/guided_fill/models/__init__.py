"""The pretrained networks: where they come from, where they are kept, and how they are run."""

from guided_fill.models.inventory import Status, download_all, self_check, statuses
from guided_fill.models.manifest import MODELS, Network
from guided_fill.models.networks import Inference, Networks
from guided_fill.models.sessions import open_session
from guided_fill.models.store import model_folder

__all__ = [
    "MODELS",
    "Inference",
    "Network",
    "Networks",
    "Status",
    "download_all",
    "model_folder",
    "open_session",
    "self_check",
    "statuses",
]
