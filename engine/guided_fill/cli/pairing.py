"""Which files in a folder are photos, and which mask belongs to each."""

import re
import unicodedata
from collections import defaultdict
from pathlib import Path

from guided_fill.errors import FillError
from guided_fill.files.formats import BY_EXTENSION

MASK_EXTENSIONS = (*BY_EXTENSION, ".bmp", ".gif")
MASK_ENDING = re.compile(r"[._ -]mask$")


class Pairing:
    """The mask of `a.jpg` is `a.png`, `a.jpg.png`, `a.mask.png`, `a_mask.png` or `a-mask.png`, in any format."""

    def __init__(self, photos: Path, masks: Path) -> None:
        self._masks = masks
        self._by_name: dict[str, list[Path]] = defaultdict(list)
        shared_folder = masks.samefile(photos)  # then only the ending tells a mask from a photo
        self.masks = _pictures_in(masks, MASK_EXTENSIONS) if masks.is_dir() else [masks]
        if shared_folder:
            self.masks = [mask for mask in self.masks if MASK_ENDING.search(folded(mask.stem))]
        for mask in self.masks:
            for name in {folded(mask.stem), MASK_ENDING.sub("", folded(mask.stem))}:
                self._by_name[name].append(mask)
        not_photos = {mask.resolve() for mask in self.masks}
        self.photos = [path for path in _pictures_in(photos, tuple(BY_EXTENSION)) if path.resolve() not in not_photos]

    def mask_of(self, photo: Path) -> Path:
        if not self._masks.is_dir():
            return self._masks
        found = self._by_name.get(folded(photo.name)) or self._by_name.get(folded(photo.stem))
        if not found:
            raise FillError(f"It has no mask in {self._masks}, such as {photo.stem}.mask.png.")
        if len(found) > 1:
            raise FillError(f"It has several masks: {', '.join(mask.name for mask in found)}.")
        return found[0]


def folded(name: str) -> str:
    """The name as the least particular file system sees it."""
    return unicodedata.normalize("NFC", name).casefold()


def _pictures_in(folder: Path, extensions: tuple[str, ...]) -> list[Path]:
    return sorted(
        path
        for path in folder.iterdir()
        if path.suffix.lower() in extensions and not path.name.startswith(".") and not path.is_dir()
    )
