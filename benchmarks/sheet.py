"""A contact sheet: for each case, a row of whole holes and a row of 512 px crops on the hole's edge."""

import numpy as np
from PIL import Image, ImageDraw

from benchmarks.cases import Case
from guided_fill.geometry import Box

SIDE = 512


def column(case: Case, picture: np.ndarray, title: str) -> np.ndarray:
    frame, y = Box.of(case.mask.shape), int(case.mask.sum(1).argmax())
    whole = case.box.square(round(1.3 * max(case.box[2:])), frame)
    close = Box(int(case.mask[y].argmax()), y, 1, 1).square(SIDE, frame)
    sheet = Image.new("RGB", (SIDE, 2 * SIDE))
    small = Image.fromarray(picture[whole.slices])
    small.thumbnail((SIDE, SIDE))
    sheet.paste(small)
    sheet.paste(Image.fromarray(picture[close.slices]), (0, SIDE))
    ImageDraw.Draw(sheet).text((8, 4), title, "white", font_size=24, stroke_width=2, stroke_fill="black")
    return np.asarray(sheet)
