"""A decoded file, and what every format's reader shares."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from PIL import Image

from guided_fill.errors import FillError
from guided_fill.files.exif import Exif
from guided_fill.files.xmp import scrubbed_xmp, upright_xmp
from guided_fill.geometry import MAX_PIXELS

Image.MAX_IMAGE_PIXELS = None  # Pillow would refuse a 200 MP panorama. `check_header` has our own limit.

RAW = "it is a camera raw file. Develop it to a 16-bit TIFF first"
IPTC_PREVIEW = b"\x1c\x02\xca"  # starts dataset 2:202


@dataclass
class Metadata:
    """What is carried into the output. Readers put nothing here that can hold a picture."""

    icc: bytes = b""
    exif: Exif = field(default_factory=Exif)
    xmp: bytes = b""
    iptc: bytes = b""
    dpi: tuple[float, float] | None = None
    text: dict[str, str] = field(default_factory=dict)
    cicp: tuple[int, int] | None = None  # primaries and transfer curve (ITU-T H.273), where they are not sRGB's

    @classmethod
    def from_info(cls, info: dict[Any, Any]) -> "Metadata":
        """From the `info` dictionary of Pillow and pillow-heif."""
        icc, exif, xmp = (info.get(key) or b"" for key in ("icc_profile", "exif", "xmp"))
        tags = Exif.parse(exif)
        return cls(icc, tags, scrubbed_xmp(xmp), dpi=info.get("dpi") or tags.dpi)

    def as_options(self) -> dict[str, Any]:
        """As the keywords of their `save`."""
        options = {"icc_profile": self.icc, "exif": self.exif.to_bytes(), "xmp": self.xmp, "dpi": self.dpi}
        return {key: value for key, value in options.items() if value}

    def make_upright(self, width: int, height: int) -> None:
        """Describe pixels that are stored the way they are shown."""
        if self.dpi and self.exif.orientation > 4:
            self.dpi = self.dpi[::-1]
        self.exif, self.xmp = self.exif.for_upright(width, height), upright_xmp(self.xmp)

    def set_iptc(self, records: bytes) -> None:
        self.iptc = b"" if IPTC_PREVIEW in records else records

    def set_cicp(self, primaries: int, transfer: int) -> None:
        is_srgb = primaries in (1, 2) and transfer in (1, 2, 6, 13)  # 2 is "unspecified"
        self.cicp = None if is_srgb or self.icc else (primaries, transfer)


@dataclass
class Photo:
    pixels: np.ndarray  # height x width x channels; `read_photo` turns them the way that viewers show them
    metadata: Metadata
    lossy: bool = False
    bits: int = 0  # of each sample in the file; by default the pixels' own
    premultiplied: bool = False
    left_out: str = ""  # other pictures in the file, which may show the removed object
    native: dict[str, Any] = field(default_factory=dict)  # for the writer of the same format
    format: str = ""

    def __post_init__(self) -> None:
        self.pixels = np.atleast_3d(self.pixels)
        self.bits = self.bits or 8 * self.pixels.itemsize


def check_header(width: int, height: int, frames: int = 1) -> None:
    """Refuse a file before it is decoded."""
    if width * height > MAX_PIXELS:
        raise FillError(f"it is {width} x {height}, over the limit of {MAX_PIXELS // 10**6} megapixels")
    if frames > 1:
        raise FillError(f"it holds {frames} pages or frames. Save the one to fill as a file of its own")


def pixels_of(image: Image.Image) -> np.ndarray:
    check_header(*image.size, getattr(image, "n_frames", 1))
    mode = "RGBA" if image.has_transparency_data else "L" if image.mode in ("1", "L") else "RGB"
    return np.asarray(image if image.mode == mode else image.convert(mode))


def as_image(pixels: np.ndarray) -> Image.Image:
    return Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)


def white_of(pixels: np.ndarray) -> float:
    return 1.0 if pixels.dtype.kind == "f" else np.iinfo(pixels.dtype).max


def has_transparency(pixels: np.ndarray) -> bool:
    return pixels.shape[2] in (2, 4) and bool(pixels[..., -1].min() < white_of(pixels))


def stretched(samples: np.ndarray, bits: int) -> np.ndarray:
    """Samples of fewer bits than their type, scaled so that white is the type's largest value."""
    if bits >= 8 * samples.itemsize:
        return samples
    levels = np.linspace(0, white_of(samples), 2**bits).round().astype(samples.dtype)
    return levels[samples]
