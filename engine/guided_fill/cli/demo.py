"""`guided-fill demo`."""

from argparse import Namespace
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

import guided_fill
from guided_fill.cli import terminal
from guided_fill.files import Photo, check_destination, format_for, read_mask, read_photo, write_photo
from guided_fill.files.photo import Metadata

SAMPLE = Path(__file__).with_name("sample")


def run(options: Namespace) -> int:
    format_for(options.output)
    check_destination(options.output)
    before, mask = read_photo(SAMPLE / "otters.jpg").pixels, read_mask(SAMPLE / "otters.mask.png")
    with terminal.progress_bar() as progress:
        result = guided_fill.fill(before, mask, models=options.models, offline=options.offline, progress=progress)
        after = result.candidates[0].render(progress)
    pair = np.hstack([_captioned(before, "Before"), _captioned(after, "After")])
    write_photo(options.output, Photo(pair, Metadata()), pair)
    print(f"Removed a floating toy and a swimming otter: see {options.output}")
    print("Photo: Budgie Backgrounds, CC0.")
    return 0


def _captioned(pixels: np.ndarray, caption: str) -> np.ndarray:
    picture = Image.fromarray(pixels)
    corner = (picture.width - 40, 30)
    ImageDraw.Draw(picture).text(
        corner, caption, "white", anchor="ra", font_size=72, stroke_width=4, stroke_fill="black"
    )
    return np.asarray(picture)
