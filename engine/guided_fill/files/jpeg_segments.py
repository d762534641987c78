"""A JPEG file as a row of segments."""

import re
from collections.abc import Iterator

START_OF_IMAGE, END_OF_IMAGE = b"\xff\xd8", b"\xff\xd9"
FRAME_HEADERS, START_OF_SCAN, FIRST_METADATA = (0xC0, 0xC1, 0xC2), 0xDA, 0xE0
_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")  # not a stuffed byte, a restart or padding


def segments(data: bytes) -> Iterator[bytes]:
    """Those of the first image; a scan's includes its coded data. A segment's second byte is its marker."""
    found = _MARKER.search(data, len(START_OF_IMAGE))
    while found and found[0] != END_OF_IMAGE:
        start = found.start()
        end = start + 2 + int.from_bytes(data[start + 2 : start + 4])
        found = _MARKER.search(data, end)
        if data[start + 1] == START_OF_SCAN:
            end = found.start() if found else len(data)
        yield data[start:end]


def metadata_of(data: bytes) -> bytes:
    return b"".join(segment for segment in segments(data) if segment[1] >= FIRST_METADATA)


def assembled(picture: bytes, metadata: bytes = b"") -> bytes:
    """The first image of `picture`, with `metadata` in place of its own."""
    kept = (segment for segment in segments(picture) if segment[1] < FIRST_METADATA)
    return b"".join([START_OF_IMAGE, metadata, *kept, END_OF_IMAGE])


def numbered_from_one(data: bytes) -> bytes:
    """jpeglib numbers the components from 0. JFIF demands 1, and strict decoders get the colours wrong otherwise."""
    parts = [bytearray(segment) for segment in segments(data)]
    first = next(part[10] for part in parts if part[1] in FRAME_HEADERS)
    for part in parts:
        if part[1] in (*FRAME_HEADERS, START_OF_SCAN):
            count_at, step = (4, 2) if part[1] == START_OF_SCAN else (9, 3)
            for index in range(part[count_at]):
                part[count_at + 1 + index * step] += 1 - first
    return b"".join([START_OF_IMAGE, *parts, END_OF_IMAGE])
