"""GIMP's libraries, at the versions that 3.0 and 3.2 share."""

import gi

gi.require_versions({"Babl": "0.1", "Gegl": "0.4", "Gimp": "3.0"})

from gi.repository import Babl, Gegl, Gimp, GLib, GObject  # noqa: E402

__all__ = ["Babl", "GLib", "GObject", "Gegl", "Gimp"]
