"""EXIF without its pictures.

Pillow's `Image.Exif` guesses each tag's type again when it saves, and turns non-ASCII text into question marks.
So this works one level down, on its directories, and keeps the types.
"""

import io
import struct
from contextlib import suppress
from dataclasses import dataclass, field
from typing import IO, Any, NamedTuple

from PIL import TiffTags
from PIL.ExifTags import IFD, Base
from PIL.TiffImagePlugin import IFDRational, ImageFileDirectory_v2

PREFIX = b"Exif\0\0"
JPEG_START = b"\xff\xd8\xff"
CHILDREN = {0: (IFD.Exif, IFD.GPSInfo), IFD.Exif: (IFD.Interop,)}  # the thumbnail's directory is never visited

_PIXEL_LAYOUT = (*range(254, 267), 273, *range(277, 282), 284, *range(288, 294), 317, *range(320, 513), 530, 532)
_CARRIED_APART = (Base.XMLPacket, Base.IPTCNAA, Base.InterColorProfile)
_PICTURES = (*range(513, 522), Base.MakerNote, Base.ImageResources, 37724, *range(50706, 51200))  # 37724: layers; DNG
_POINTERS = (IFD.Exif, IFD.GPSInfo, IFD.Interop)
DROPPED = frozenset(_PIXEL_LAYOUT + _CARRIED_APART + _PICTURES + _POINTERS)
_BROKEN_TAG = (struct.error, ValueError, TypeError, AttributeError, ArithmeticError, IndexError)


class Tag(NamedTuple):
    type: int
    value: Any


@dataclass
class Exif:
    byte_order: bytes = b"II"  # kept, since a Unicode comment depends on it
    tags: dict[int, Tag] = field(default_factory=dict)
    children: dict[int, "Exif"] = field(default_factory=dict)

    @classmethod
    def parse(cls, data: bytes) -> "Exif":
        return cls.read(io.BytesIO(data.removeprefix(PREFIX)))

    @classmethod
    def read(cls, tiff: IO[bytes], code: int = 0, offset: int = 0) -> "Exif":
        """The tags of a TIFF stream. Cameras and editors write much broken EXIF: what can be read is kept."""
        tiff.seek(0)
        header = tiff.read(16)
        try:
            directory = _directory(header)
            tiff.seek(offset or directory.next)
        except (SyntaxError, struct.error, ValueError, TypeError, OSError):
            return cls()
        directory.load(tiff)
        exif = cls(header[:2])
        for number in directory:
            if number in CHILDREN.get(code, ()):
                with suppress(*_BROKEN_TAG):
                    if (child := cls.read(tiff, number, directory[number])).tags:
                        exif.children[number] = child
            elif number not in DROPPED and (tag := _harmless_tag(directory, number)):
                exif.tags[number] = tag
        return exif

    @property
    def orientation(self) -> int:
        value = self.tags[Base.Orientation].value if Base.Orientation in self.tags else 1
        return int(value) if value in range(1, 9) else 1

    @property
    def dpi(self) -> tuple[float, float] | None:
        x, y, unit = (self.tags.get(tag) for tag in (Base.XResolution, Base.YResolution, Base.ResolutionUnit))
        per_inch = {2: 1, 3: 2.54}.get(unit.value if unit else 2)
        if x and y and per_inch and x.type == y.type == TiffTags.RATIONAL and 0 < x.value < 2**14 > y.value > 0:
            return float(x.value) * per_inch, float(y.value) * per_inch
        return None

    def with_dpi(self, dpi: tuple[float, float]) -> "Exif":
        x, y = (Tag(TiffTags.RATIONAL, IFDRational(round(100 * density), 100)) for density in dpi)
        resolution: dict[int, Tag] = {
            Base.XResolution: x,
            Base.YResolution: y,
            Base.ResolutionUnit: Tag(TiffTags.SHORT, 2),
        }
        return Exif(self.byte_order, self.tags | resolution, self.children)

    def for_upright(self, width: int, height: int) -> "Exif":
        """A copy that describes pixels which are stored the way they are shown."""
        changes = {Base.Orientation: 1, Base.ExifImageWidth: width, Base.ExifImageHeight: height}
        tags = dict(self.tags)
        for number, value in changes.items():
            if number in tags:
                tags[number] = Tag(TiffTags.SHORT if value < 2**16 else TiffTags.LONG, value)
        children = {code: child.for_upright(width, height) for code, child in self.children.items()}
        return Exif(self.byte_order, tags, children)

    def to_bytes(self) -> bytes:
        if not self.tags and not self.children:
            return b""
        header = b"II*\0\x08\0\0\0" if self.byte_order == b"II" else b"MM\0*\0\0\0\x08"
        return PREFIX + header + self.serialised(header, len(header))

    def serialised(self, header: bytes, offset: int) -> bytes:
        """This directory and its children, to be put `offset` bytes into the TIFF stream that `header` starts."""
        directory = _directory(header)
        pointer = Tag(TiffTags.LONG if len(header) == 8 else TiffTags.LONG8, 0)
        for number, tag in (self.tags | dict.fromkeys(self.children, pointer)).items():
            directory.tagtype[number] = tag.type
            directory[number] = tag.value
        end, children = offset + len(directory.tobytes(offset)), b""
        for number, child in self.children.items():
            directory[number] = end + len(children)
            children += child.serialised(header, end + len(children))
        return directory.tobytes(offset) + children


def _directory(header: bytes) -> ImageFileDirectory_v2:
    if b"+" in header[2:4]:  # Pillow knows BigTIFF by its little-endian mark only, but takes the byte order apart
        return ImageFileDirectory_v2(b"II+\0" + header[4:], prefix=header[:2])
    return ImageFileDirectory_v2(header[:8])


def _harmless_tag(directory: ImageFileDirectory_v2, number: int) -> Tag | None:
    kind = directory.tagtype[number]
    try:
        value = directory[number]
        tag = Tag(kind, value.encode("latin-1") if kind == TiffTags.ASCII else value)  # the file's own bytes again
        size = len(Exif(tags={number: tag}).to_bytes())
    except _BROKEN_TAG:
        return None
    is_text = kind == TiffTags.ASCII or number in (Base.UserComment, Base.XPComment)
    may_be_picture = (size > 4096 and not is_text) or (isinstance(value, bytes) and JPEG_START in value)
    return None if may_be_picture or kind == TiffTags.IFD else tag
