"""TIFF, through tifffile."""

import io
import os
import struct
from typing import IO, Any

import numpy as np
import tifffile
from PIL import TiffTags
from PIL.ExifTags import Base
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from guided_fill.errors import FillError
from guided_fill.files.exif import Exif, Tag
from guided_fill.files.photo import RAW, Metadata, Photo, check_header, stretched, white_of
from guided_fill.files.xmp import scrubbed_xmp

KEPT_COMPRESSIONS = (COMPRESSION.NONE, COMPRESSION.LZW, COMPRESSION.PACKBITS, COMPRESSION.ZSTD)
COLOUR_CHANNELS = {
    PHOTOMETRIC.MINISWHITE: 1,
    PHOTOMETRIC.MINISBLACK: 1,
    PHOTOMETRIC.PALETTE: 1,
    PHOTOMETRIC.RGB: 3,
    PHOTOMETRIC.YCBCR: 3,
}
PHOTOSHOP_LAYERS = 37724
LARGEST_CLASSIC = 2**31  # bytes of pixels; beyond it, BigTIFF


def read(file: IO[bytes]) -> Photo:
    with tifffile.TiffFile(file) as tiff:
        page = _main_page(tiff)
        pixels = page.asarray(squeeze=False)[:, 0]
        pixels = pixels[0] if len(pixels) == 1 else pixels[..., 0].transpose(1, 2, 0)  # planar
        colours = COLOUR_CHANNELS[page.photometric]
        has_alpha = pixels.shape[2] > colours and page.extrasamples[:1] != (EXTRASAMPLE.UNSPECIFIED,)
        has_more = pixels.shape[2] > colours + has_alpha or PHOTOSHOP_LAYERS in page.tags or len(tiff.pages) > 1
        pixels = _as_intensities(pixels[..., : colours + has_alpha], page)

        exif = Exif.read(file, offset=page.offset)
        icc, xmp, iptc = (_bytes_of(page, file, tag) for tag in (Base.InterColorProfile, Base.XMLPacket, Base.IPTCNAA))
        metadata = Metadata(icc, exif, scrubbed_xmp(xmp), dpi=exif.dpi)
        metadata.set_iptc(iptc)
        return Photo(
            pixels,
            metadata,
            lossy=page.compression == COMPRESSION.JPEG,
            premultiplied=page.extrasamples[:1] == (EXTRASAMPLE.ASSOCALPHA,),
            left_out="its layers, previews and extra channels" if has_more else "",
            native={"compression": page.compression, "half": page.dtype == np.float16},
        )


def _main_page(tiff: tifffile.TiffFile) -> Any:
    pages: list[Any] = [page for page in tiff.pages if not page.aspage().is_reduced]
    if not tiff.pages:
        raise ValueError("it ends early")
    if not pages or tiff.is_dng or Base.CFAPattern in pages[0].tags or pages[0].photometric == PHOTOMETRIC.CFA:
        raise FillError(RAW)  # raw files start with a reduced preview
    page = pages[0]
    check_header(page.imagewidth, page.imagelength, len(pages) * page.imagedepth)
    is_plain_ycbcr = page.photometric == PHOTOMETRIC.YCBCR and page.compression != COMPRESSION.JPEG
    if page.photometric not in COLOUR_CHANNELS or is_plain_ycbcr:
        name = "CMYK" if page.photometric == PHOTOMETRIC.SEPARATED else getattr(page.photometric, "name", "not RGB")
        raise FillError(f"it is {name}. Convert it to RGB first")
    if page.dtype not in ("bool", "uint8", "uint16", "float16", "float32"):
        raise FillError(f"its samples are {page.dtype}. Save it with 8 or 16 bits, or as 32-bit float")
    if page.samplesperpixel > 8:
        raise FillError(f"it has {page.samplesperpixel} channels. Save it as RGB or gray first")
    if max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=True))) > tiff.filehandle.size:
        raise ValueError("it ends early")
    return page


def _as_intensities(samples: np.ndarray, page: Any) -> np.ndarray:
    samples = samples.view(np.uint8) if samples.dtype == bool else samples
    if page.photometric == PHOTOMETRIC.PALETTE:
        return np.dstack([(page.colormap.T >> 8).astype(np.uint8)[samples[..., 0]], samples[..., 1:]])
    if samples.dtype.kind == "f":
        samples = samples.astype(np.float32, copy=False)
    samples = stretched(samples, 32 if samples.dtype.kind == "f" else page.bitspersample)
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        samples[..., 0] = white_of(samples) - samples[..., 0]
    return np.ascontiguousarray(samples)


def _bytes_of(page: Any, file: IO[bytes], code: int) -> bytes:
    if code not in page.tags:
        return b""
    file.seek(page.tags[code].valueoffset)
    return file.read(page.tags[code].valuebytecount)


def write(file: IO[bytes], photo: Photo) -> None:
    metadata, exif, channels = photo.metadata, photo.metadata.exif, photo.pixels.shape[2]
    pixels = photo.pixels.astype(np.float16) if photo.native.get("half") else photo.pixels
    compression = photo.native.get("compression")
    compression = compression if compression in KEPT_COMPRESSIONS else COMPRESSION.ADOBE_DEFLATE
    is_big = pixels.nbytes > LARGEST_CLASSIC
    byte_order: Any = "<" if exif.byte_order == b"II" else ">"

    tags = {code: tag for code, tag in exif.tags.items() if code not in (282, 283, 296)}  # the resolution, set below
    blobs = {Base.XMLPacket: metadata.xmp, Base.IPTCNAA: metadata.iptc}
    tags |= {
        code: Tag(TiffTags.UNDEFINED if code == Base.IPTCNAA else TiffTags.BYTE, blob)
        for code, blob in blobs.items()
        if blob
    }
    # tifffile refuses to write pointers to the EXIF and GPS directories, so each is written under the code before it.
    tags |= {code - 1: Tag(TiffTags.LONG8 if is_big else TiffTags.LONG, 0) for code in exif.children}
    tifffile.imwrite(
        file,
        pixels[..., 0] if channels == 1 else pixels,
        bigtiff=is_big,
        byteorder=byte_order,
        photometric="rgb" if channels > 2 else "minisblack",
        planarconfig="contig" if channels > 1 else None,
        extrasamples=["assocalpha" if photo.premultiplied else "unassalpha"] if channels in (2, 4) else None,
        compression=compression,
        compressionargs={"level": 1} if compression == COMPRESSION.ADOBE_DEFLATE else None,
        predictor=compression not in (COMPRESSION.NONE, COMPRESSION.PACKBITS),
        resolution=metadata.dpi,
        iccprofile=metadata.icc or None,
        software=False,
        metadata=None,
        extratags=[_extra_tag(code, tag) for code, tag in tags.items()],
        maxworkers=os.cpu_count(),
    )
    if exif.children:
        _append_directories(file, exif, byte_order, is_big)


def _extra_tag(code: int, tag: Tag) -> Any:
    if isinstance(tag.value, bytes):
        return code, tag.type, len(tag.value), tag.value, False
    values = tag.value if isinstance(tag.value, tuple) else (tag.value,)
    count = len(values)
    if tag.type in (TiffTags.RATIONAL, TiffTags.SIGNED_RATIONAL):
        values = tuple(part for value in values for part in (value.numerator, value.denominator))
    return code, tag.type, count, values, False


def _append_directories(file: IO[bytes], exif: Exif, byte_order: str, is_big: bool) -> None:
    file.seek(0)
    with tifffile.TiffFile(file) as tiff:
        entries = {code: tiff.pages.first.tags[code - 1] for code in exif.children}
    file.seek(0)
    header = file.read(16 if is_big else 8)
    for code, entry in entries.items():
        file.write(bytes(file.seek(0, io.SEEK_END) % 2))  # directories start on even bytes
        start = file.tell()
        file.write(exif.children[code].serialised(header, start))
        file.seek(entry.offset)
        file.write(struct.pack(byte_order + ("HHQQ" if is_big else "HHII"), code, entry.dtype, 1, start))
