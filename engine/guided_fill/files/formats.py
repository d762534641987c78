"""The file formats: telling them apart, what each can hold, and reading and writing through them."""

import importlib
import re
from dataclasses import dataclass, replace
from pathlib import Path
from types import ModuleType

import numpy as np

from guided_fill.atomic import replacing
from guided_fill.errors import FillError
from guided_fill.files import orientation
from guided_fill.files.photo import RAW, Photo, has_transparency, white_of

RAW_EXTENSIONS = frozenset(
    (".3fr", ".arw", ".cr2", ".cr3", ".crw", ".dng", ".iiq", ".nef", ".nrw", ".orf", ".pef", ".raf", ".rw2", ".srw")
)


@dataclass(frozen=True)
class Format:
    name: str
    extensions: tuple[str, ...]
    signature: bytes  # a pattern for the file's first bytes
    bits: int = 8
    alpha: bool = True
    gray: bool = True
    cicp: bool = False
    dpi: bool = True  # whether it has a place for the resolution outside EXIF
    longest_side: int = 2**31
    longest_metadata: int = 2**31  # bytes of EXIF, XMP or IPTC

    @property
    def codec(self) -> ModuleType:
        """Its module, with `read` and `write`. Each is imported on demand, for a quick start."""
        return importlib.import_module(f"guided_fill.files.{self.name.lower()}")


FORMATS = (
    Format(
        "JPEG",
        (".jpg", ".jpeg", ".jpe", ".jfif"),
        rb"\xff\xd8\xff",
        alpha=False,
        longest_side=65500,
        longest_metadata=65500,
    ),
    Format("PNG", (".png",), rb"\x89PNG", bits=16, cicp=True),
    Format("TIFF", (".tif", ".tiff"), rb"II[*+]\0|MM\0[*+]", bits=32),
    Format("WebP", (".webp",), rb"RIFF....WEBP", gray=False, dpi=False, longest_side=16383),
    Format("AVIF", (".avif",), rb"....ftyp(....)*avi[fs]", dpi=False, longest_side=16384),
    Format(
        "HEIC",
        (".heic", ".heif", ".hif"),
        rb"....ftyp(hei[cxms]|hev[cx]|m[is]f1)",
        bits=10,
        dpi=False,
        cicp=True,
        longest_side=16384,
    ),
    Format("plain", (), rb"BM....\0\0\0\0|GIF8[79]a"),
)
BY_EXTENSION = {extension: format for format in FORMATS for extension in format.extensions}
NAMES = "JPEG, PNG, TIFF, WebP, HEIC or AVIF"


def read_photo(path: Path) -> Photo:
    """Decode a file, whatever its extension says, into pixels the way that viewers show them."""
    try:
        photo = _decode(path)
    except FillError as error:
        raise FillError(f"Cannot read {path}: {error}.") from error
    except OSError as error:
        raise FillError(f"Cannot read {path}: {error.strerror}.") from error
    photo.pixels = orientation.shown(photo.pixels, photo.metadata.exif.orientation)
    photo.pixels.flags.writeable = False  # spares `fill` its copy
    return photo


def _decode(path: Path) -> Photo:
    with path.open("rb") as file:
        start = file.read(64)
        format = next((format for format in FORMATS if re.match(format.signature, start, re.DOTALL)), None)
        if path.suffix.lower() in RAW_EXTENSIONS or start[8:11] in (b"CR\x02", b"crx"):
            raise FillError(RAW)
        if format is None:
            raise FillError(f"it is not a {NAMES} picture" if start else "it is empty")
        read = format.codec.read
        file.seek(0)
        try:
            return replace(read(file), format=format.name)
        except (FillError, MemoryError):
            raise
        except Exception as error:  # each decoder has its own errors for bad data
            raise FillError(
                f"it is truncated, damaged or of an unusual kind ({' '.join(str(error).split())})"
            ) from error


def format_for(path: Path) -> Format:
    if path.suffix.lower() not in BY_EXTENSION:
        raise FillError(f"Cannot write {path}: its name must end in one of {', '.join(BY_EXTENSION)}.")
    return BY_EXTENSION[path.suffix.lower()]


def losses(photo: Photo, path: Path) -> list[str]:
    """What the photo would lose in the format that `path` names. Raises if it cannot be written at all."""
    format, metadata = format_for(path), photo.metadata
    if max(photo.pixels.shape[:2]) > format.longest_side:
        raise FillError(f"Cannot write {path}: {format.name} allows {format.longest_side} pixels on a side.")
    blocks = {"EXIF": metadata.exif.to_bytes(), "XMP": metadata.xmp, "IPTC": metadata.iptc}
    lost = {
        f"{photo.bits}-bit depth": photo.bits > format.bits,
        "transparency": not format.alpha and has_transparency(photo.pixels),
        "gray colour profile": not format.gray and metadata.icc[16:20] == b"GRAY",
        "wide-gamut or HDR colour space": not format.cicp and metadata.cicp is not None,
        **{name: len(block) > format.longest_metadata for name, block in blocks.items()},
    }
    return [what for what, is_lost in lost.items() if is_lost]


def write_photo(path: Path, photo: Photo, pixels: np.ndarray) -> None:
    """Write `pixels`, the photo's own after a change, with its metadata. Ask `losses` first."""
    format, lost, metadata = format_for(path), losses(photo, path), replace(photo.metadata)
    is_same = format.name == photo.format
    if is_same:
        pixels = orientation.stored(pixels, metadata.exif.orientation)
    else:  # viewers disagree about the orientation tag in some formats, so the output does without
        metadata.make_upright(pixels.shape[1], pixels.shape[0])
        if metadata.dpi and not format.dpi:
            metadata.exif = metadata.exif.with_dpi(metadata.dpi)
    premultiplied = photo.premultiplied and is_same and format.name == "TIFF"
    pixels = _fitted(pixels, format, unpremultiply=photo.premultiplied and not premultiplied)
    for what, field in (("gray colour profile", "icc"), ("XMP", "xmp"), ("IPTC", "iptc"), ("EXIF", "exif")):
        if what in lost:
            setattr(metadata, field, type(getattr(metadata, field))())
    output = Photo(pixels, metadata, photo.lossy, premultiplied=premultiplied, native=photo.native if is_same else {})
    with replacing(path) as file:
        format.codec.write(file, output)


def _fitted(pixels: np.ndarray, format: Format, unpremultiply: bool) -> np.ndarray:
    """The pixels in a type, and with channels, that the format holds."""
    dtype = (
        pixels.dtype if format.bits == 32 or pixels.dtype == np.uint8 else np.uint16 if format.bits > 8 else np.uint8
    )
    flatten = not format.alpha and has_transparency(pixels)
    if dtype != pixels.dtype or flatten or unpremultiply:
        values = pixels / np.float32(white_of(pixels))
        colour, alpha = values[..., :-1], values[..., -1:]
        if unpremultiply:
            np.divide(colour, alpha, out=colour, where=alpha > 0)
        if flatten:
            colour += (1 - alpha) * (1 - colour)  # onto white: colour hidden under the alpha stays hidden
        if dtype != np.float32:
            values = np.rint(values.clip(0, 1, out=values) * np.iinfo(dtype).max)
        pixels = values.astype(dtype)
    if not format.alpha and pixels.shape[2] in (2, 4):
        pixels = pixels[..., :-1]
    return np.ascontiguousarray(pixels)
