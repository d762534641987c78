"""Fills as layers: the result, and the preview on the canvas."""

from collections.abc import Iterator
from contextlib import contextmanager

from guided_fill_gimp import TITLE, Failure
from guided_fill_gimp.gimp import Babl, Gegl, Gimp
from guided_fill_gimp.job import Render
from guided_fill_gimp.source import Source


def add_result(source: Source, renders: list[Render]) -> Gimp.Layer:
    """Add one layer, or a group in which only the first shows, as one undo step."""
    image = source.image
    _require_present(source)
    layers = [_build(source, render, render.name if len(renders) > 1 else TITLE) for render in renders]
    result = layers[0] if len(layers) == 1 else Gimp.GroupLayer.new(image, TITLE)
    image.undo_group_start()
    try:
        image.insert_layer(result, *_place(source))
        if len(layers) > 1:
            result.set_composite_space(layers[0].get_composite_space())
            for index, layer in enumerate(layers):
                layer.set_visible(index == 0)
                image.insert_layer(layer, result, index)
        image.set_selected_layers([result])
    finally:
        image.undo_group_end()
    return result


class Preview:
    """A candidate on the canvas, which leaves no trace in the undo history."""

    def __init__(self, image: Gimp.Image) -> None:
        self._image = image
        self._layer: Gimp.Layer | None = None
        self._shown: Render | None = None

    def show(self, source: Source, render: Render) -> None:
        if render is self._shown:
            return
        _require_present(source)
        layer = _build(source, render, f"{TITLE} (preview)")
        with self._unrecorded():
            self._remove()
            self._image.insert_layer(layer, *_place(source))
            self._layer, self._shown = layer, render

    def hide(self) -> None:
        if self._layer and self._image.is_valid():
            with self._unrecorded():
                self._remove()

    def _remove(self) -> None:
        # The dialog is not modal, so the user may have deleted the layer.
        if self._layer and self._layer.is_valid() and _is_in_image(self._layer):
            self._image.remove_layer(self._layer)
        self._layer = self._shown = None

    @contextmanager
    def _unrecorded(self) -> Iterator[None]:
        image = self._image
        was_dirty, channels = image.is_dirty(), image.get_selected_channels()
        layers = [layer for layer in image.get_selected_layers() if layer != self._layer]
        image.undo_freeze()
        try:
            yield
        finally:
            if channels:
                image.set_selected_channels(channels)
            elif layers:
                image.set_selected_layers(layers)
            image.undo_thaw()
            if not was_dirty:
                image.clean_all()
            Gimp.displays_flush()


def _is_in_image(layer: Gimp.Layer) -> bool:
    parent = layer.get_parent()
    return layer in (parent.get_children() if parent else layer.get_image().get_layers())


def _require_present(source: Source) -> None:
    layer = source.layer
    if not source.image.is_valid() or (layer and not (layer.is_valid() and _is_in_image(layer))):
        raise Failure("The image or its layer is gone. Start again.")


def _place(source: Source) -> tuple[Gimp.Layer | None, int]:
    layer = source.layer
    return (layer.get_parent(), source.image.get_item_position(layer)) if layer else (None, 0)


def _build(source: Source, render: Render, name: str) -> Gimp.Layer:
    """A finished layer that is not yet in the image, so that a plug-in killed meanwhile leaves nothing behind."""
    image, (left, top, width, height) = source.image, render.box
    gray = image.get_base_type() == Gimp.ImageBaseType.GRAY
    kind = Gimp.ImageType.GRAYA_IMAGE if gray else Gimp.ImageType.RGBA_IMAGE
    layer = Gimp.Layer.new(image, name, width, height, kind, 100, Gimp.LayerMode.NORMAL)
    layer.set_offsets(left, top)
    pixel_format = layer.get_format()
    if Babl.format_get_encoding(pixel_format) != source.fill_encoding:
        raise Failure("The image's mode or precision changed during the fill. Start again.")
    layer.set_composite_space(_stored_space(source.fill_encoding))

    mask = layer.create_mask(Gimp.AddMaskType.BLACK)
    layer_buffer, mask_buffer = layer.get_buffer(), mask.get_buffer()
    for (x, y, *size), pixels, coverage in render.strips:
        strip = Gegl.Rectangle.new(x - left, y - top, *size)
        layer_buffer.set(strip, Babl.get_name(pixel_format), pixels)
        mask_buffer.set(strip, "Y u8", coverage)
    layer_buffer.flush()
    mask_buffer.flush()
    layer.add_mask(mask)
    layer.set_edit_mask(False)
    return layer


def _stored_space(encoding: str) -> Gimp.LayerColorSpace:
    """The engine blends a feather in the values as they are stored, and so must GIMP."""
    spaces = Gimp.LayerColorSpace
    return spaces.RGB_NON_LINEAR if "'" in encoding else spaces.RGB_PERCEPTUAL if "~" in encoding else spaces.RGB_LINEAR
