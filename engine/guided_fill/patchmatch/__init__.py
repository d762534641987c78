"""Patch search and synthesis. It knows only weighted channels, and nothing of what they mean."""

from guided_fill.patchmatch.nearest import NearestPatches, nearest_patches

__all__ = ["NearestPatches", "nearest_patches"]
