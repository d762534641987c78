"""Retakes docs/images/dialog.png: `python tests/gimp/screenshot.py PHOTO MASK`. Needs what the dialog's tests need."""

import sys
import time
from pathlib import Path

from desktop import DIALOG, MAIN, choose, find, open_dialog, wait_until_usable
from PIL import Image
from remote import CHECKOUT, running_gimp, screenshot, temporary_profile

CANVAS_WIDTH, HEIGHT = 720, 644

photo, mask = (Path(argument).resolve() for argument in sys.argv[1:])
with temporary_profile() as profile, running_gimp(profile, windows=True) as gimp:
    selection = Image.open(mask).convert("L").tobytes()
    gimp("image = load(path); select(image, selection); Gimp.Display.new(image)", path=str(photo), selection=selection)
    choose(gimp, "Windows", "Hide Docks")
    gimp(f"xdotool('search', '--onlyvisible', '--name', '{MAIN}$', 'windowsize', {CANVAS_WIDTH}, {HEIGHT}, 'sleep', 1)")
    choose(gimp, "View", "Zoom", "Fit Image in Window")
    open_dialog(gimp)
    wait_until_usable(gimp, "Candidate 8")
    gimp("xdotool('mousemove', 1439, 899)")
    time.sleep(3)
    x, _, width, height = find(gimp, DIALOG)["box"]
    picture = screenshot(gimp).crop((0, 0, x + width, height))
picture.quantize(method=Image.Quantize.MEDIANCUT, kmeans=2).save(CHECKOUT / "docs/images/dialog.png", optimize=True)
