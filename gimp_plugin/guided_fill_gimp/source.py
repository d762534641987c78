"""What a fill is made from: which layers are sampled, and their pixels as the worker asks for them."""

from collections.abc import Iterator
from contextlib import contextmanager

from guided_fill_gimp import Failure
from guided_fill_gimp.gimp import Babl, Gegl, Gimp
from guided_fill_gimp.job import Box, Message
from guided_fill_gimp.options import Options

STRIP_PIXELS = 1 << 19
TILE_ROWS = 128


def check(image: Gimp.Image) -> None:
    """Refuse an image that no option could make fillable."""
    if not image.is_valid():
        raise Failure("The image was closed.")
    if image.get_base_type() == Gimp.ImageBaseType.INDEXED:
        raise Failure("An indexed image cannot be filled. Choose Image > Mode > RGB first.")
    if image.get_floating_sel():
        raise Failure("There is a floating selection. Anchor it, or make it a layer, first.")
    if not image.get_layers():
        raise Failure("The image has no layers. Open a photo first.")
    if Gimp.Selection.is_empty(image):
        raise Failure("Nothing is selected. Select what should go, with any selection tool.")


def chosen_layer(drawables: list[Gimp.Drawable]) -> Gimp.Layer | None:
    """The one layer that is selected, by itself or by its mask. None for a channel or for several layers."""
    if len(drawables) != 1:
        return None
    if drawables[0].is_layer_mask():
        return Gimp.Layer.from_mask(drawables[0])
    return drawables[0] if drawables[0].is_layer() else None


class Source:
    def __init__(self, image: Gimp.Image, layer: Gimp.Layer | None, options: Options) -> None:
        check(image)
        if not all(item.is_valid() for item in (layer, options.sampling_area, options.rough_fill) if item):
            raise Failure("A layer or channel that the fill needs was deleted. Cancel, and start again.")
        self.image = image
        self.layer = None if options.sample_merged else layer
        """The fill belongs directly above this layer, or on top of all."""
        self._options = options
        self._own_pixels = self.layer if self.layer and _shows_its_own_pixels(self.layer) else None

        self._format = (self.layer or image.get_layers()[0]).get_format()
        model, self._component = Babl.format_get_encoding(self._format).split()
        self._model = model.removesuffix("A")
        self.fill_encoding = f"{self._model}A {self._component}"

    def request(self, thumbnail_size: tuple[int, int] | None = None) -> Message:
        options, canvas = self._options, [0, 0, self.image.get_width(), self.image.get_height()]
        _, _, left, top, right, bottom = Gimp.Selection.bounds(self.image)
        profile = self.image.get_color_profile()
        linear = self._model in ("RGB", "Y") or bool("'" in self._model and profile and profile.is_linear())
        return {
            "canvas": canvas,
            "photo": _extent(self._own_pixels) if self._own_pixels else canvas,
            "selection": [left, top, right - left, bottom - top],
            "area": options.sampling_area and _extent(options.sampling_area),
            "rough": options.rough_fill is not None,
            "component": self._component,
            "colours": 1 if self._model.startswith("Y") else 3,
            "alpha": self._has_alpha,
            "thumbnail_size": thumbnail_size,
            "options": {
                "linear": linear,
                **{name: getattr(options, name) for name in ("guides", "grow", "seed", "models", "offline")},
            },
        }

    def read(self, name: str, boxes: list[Box], bounds: Box) -> Iterator[bytes]:
        if name == "selection":
            yield from _strips(self.image.get_selection(), "Y u8", boxes)
        elif name == "area":
            area = self._options.sampling_area
            yield from _strips(area, "Y'A u8" if area and area.is_layer() else "YA u8", boxes)
        elif name == "rough":
            yield from _strips(self._options.rough_fill, self._native_format(alpha=True), boxes)
        elif self._own_pixels:
            yield from _strips(self._own_pixels, self._native_format(self._has_alpha), boxes)
        else:
            with _merged(self.image, self.layer, bounds) as merged:
                yield from _strips(merged, self._native_format(alpha=True), boxes)

    @property
    def _has_alpha(self) -> bool:
        return not self._own_pixels or self._own_pixels.has_alpha()

    def _native_format(self, alpha: bool) -> str:
        """The image's own format, with its colour space, so that babl converts and clips nothing."""
        encoding = self.fill_encoding if alpha else f"{self._model} {self._component}"
        return Babl.get_name(Babl.format_with_space(encoding, self._format))


def _shows_its_own_pixels(layer: Gimp.Layer) -> bool:
    """False where what one sees in the selection also depends on filters or on the layers below."""
    return (
        layer.get_mode() in (Gimp.LayerMode.NORMAL, Gimp.LayerMode.NORMAL_LEGACY)
        and layer.get_opacity() == 100
        and not (layer.get_mask() and layer.get_apply_mask())
        and not any(effect.get_visible() for effect in layer.get_filters())
        and not (layer.has_alpha() and _is_mostly_clear(layer))
    )


def _is_mostly_clear(layer: Gimp.Layer) -> bool:
    """Whether, inside the selection, this is a retouch layer with little or nothing on it."""
    return layer.mask_intersect()[0] and layer.histogram(Gimp.HistogramChannel.ALPHA, 0.0, 0.5).percentile > 0.5


@contextmanager
def _merged(image: Gimp.Image, topmost: Gimp.Layer | None, bounds: Box) -> Iterator[Gimp.Layer]:
    """A box of the image as it looks up to `topmost`, or with all its layers."""
    x, y, width, height = bounds
    copy = image.duplicate()  # It shares the image's tiles, so it costs next to nothing.
    try:
        copy.undo_disable()
        for channel in copy.get_channels():
            channel.set_visible(False)  # Its tint would count as part of the picture.
        if topmost:
            _uncover(_twin(topmost, copy))
        copy.resize(width, height, -x, -y)
        merged = Gimp.Layer.new_from_visible(copy, copy, "Merged")
        copy.insert_layer(merged, None, 0)
        merged.set_offsets(x, y)
        yield merged
    finally:
        copy.delete()


def _twin(layer: Gimp.Layer, copy: Gimp.Image) -> Gimp.Layer:
    group = layer.get_parent()
    siblings = _twin(group, copy).get_children() if group else copy.get_layers()
    return siblings[layer.get_image().get_item_position(layer)]


def _uncover(layer: Gimp.Layer) -> None:
    """Take away all that will act on the fill as it does on this layer: layers above, and its groups' effects."""
    image, group = layer.get_image(), layer.get_parent()
    layer.set_visible(True)
    for above in (group.get_children() if group else image.get_layers())[: image.get_item_position(layer)]:
        above.set_visible(False)
    if group:
        group.set_opacity(100)
        if group.get_mask():
            group.set_apply_mask(False)
        for effect in group.get_filters():
            effect.delete()
        _uncover(group)


def _extent(drawable: Gimp.Drawable) -> Box:
    return [*drawable.get_offsets()[1:], drawable.get_width(), drawable.get_height()]


def _strips(drawable: Gimp.Drawable, pixel_format: str, boxes: list[Box]) -> Iterator[bytes]:
    buffer, (_, left, top) = drawable.get_buffer(), drawable.get_offsets()
    for x, y, width, height in boxes:
        rows = max(STRIP_PIXELS // width // TILE_ROWS, 1) * TILE_ROWS
        for start in range(y, y + height, rows):
            strip = Gegl.Rectangle.new(x - left, start - top, width, min(rows, y + height - start))
            yield buffer.get(strip, 1.0, pixel_format, Gegl.AbyssPolicy.NONE)
