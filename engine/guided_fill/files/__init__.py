"""Photos and masks on disk. Only the hole changes, and the removed object is left nowhere in the file."""

from guided_fill.files.destinations import check_destination
from guided_fill.files.formats import format_for, losses, read_photo, write_photo
from guided_fill.files.masks import read_mask
from guided_fill.files.photo import Photo

__all__ = ["Photo", "check_destination", "format_for", "losses", "read_mask", "read_photo", "write_photo"]
