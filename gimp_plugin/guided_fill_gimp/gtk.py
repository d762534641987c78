"""The widget libraries, which only the dialog loads."""

import gi

gi.require_versions({"GdkPixbuf": "2.0", "GimpUi": "3.0", "Gtk": "3.0"})

from gi.repository import GdkPixbuf, GimpUi, Gtk  # noqa: E402

__all__ = ["GdkPixbuf", "GimpUi", "Gtk"]
