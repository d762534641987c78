"""The procedure's arguments: declared once, for the dialog, Repeat and scripts."""

from collections.abc import Iterator
from typing import NamedTuple

from guided_fill_gimp import Failure
from guided_fill_gimp.gimp import Gimp, GObject

GUIDES = ("structure", "depth", "segmentation")
MOST_CANDIDATES = 2 ** len(GUIDES)
AUTOMATIC_GROW = -1
MOST_GROW = 500
MOST_SEED = 2**31 - 1
ITEM_ARGUMENTS = ("sampling-area", "rough-fill")


def declare(procedure: Gimp.Procedure) -> None:
    flags = GObject.ParamFlags.READWRITE
    models = Gimp.Choice.new()
    models.add("auto", 0, "Where available", "A built-in stage stands in for a network that cannot be had")
    models.add("required", 1, "Required", "Fail when a network cannot be had")
    models.add("builtin", 2, "None", "Use the built-in stages, which need no download")

    help_text = "“auto” tries every combination; or “none”, or any of structure,depth,segmentation"
    procedure.add_string_argument("guides", "Guides", help_text, "auto", flags)
    help_text = "Pixels by which to widen the selection, so that no fringe is left; -1 suits the photo's size"
    procedure.add_int_argument("grow", "Grow (px)", help_text, AUTOMATIC_GROW, MOST_GROW, AUTOMATIC_GROW, flags)
    help_text = "Fill from all visible layers, and put the result on top of them"
    procedure.add_boolean_argument("sample-merged", "Sample _merged", help_text, False, flags)
    help_text = "Copy only from the white of this channel or layer, or from the paint on a transparent layer"
    procedure.add_drawable_argument("sampling-area", "Sampling _area", help_text, True, flags)
    help_text = "A layer, which may be hidden, with the object roughly painted out. The fill follows it"
    procedure.add_layer_argument("rough-fill", "Rough _fill", help_text, True, flags)
    procedure.add_int_argument("seed", "Seed", "Another seed gives other candidates", 0, MOST_SEED, 0, flags)
    help_text = "Which candidate to use; 1 is the best ranked"
    procedure.add_int_argument("pick", "Pick", help_text, 1, MOST_CANDIDATES, 1, flags)
    help_text = "More candidates to keep as hidden layers in a group, such as “2,3”"
    procedure.add_string_argument("keep", "Keep", help_text, "", flags)
    help_text = "Whether neural networks sketch the fill and read depth and regions. They run on this computer"
    procedure.add_choice_argument("models", "_Networks", help_text, models, "auto", flags)
    help_text = "Use only the networks that are already on this computer"
    procedure.add_boolean_argument("offline", "Never do_wnload", help_text, False, flags)
    for name in ITEM_ARGUMENTS:
        procedure.add_string_aux_argument(f"last-{name}", f"Last {name}", "For Repeat", "", flags)

    procedure.add_layer_return_value("layer", "Layer", "The new layer, or the group of them", True, flags)
    help_text = "JSON: the candidates, what ran each stage, and the engine's seconds"
    procedure.add_string_return_value("report", "Report", help_text, "", flags)


class Options(NamedTuple):
    """Everything that decides which candidates there are."""

    guides: str | list[str]
    grow: int | None
    seed: int
    models: str
    offline: bool
    sample_merged: bool
    sampling_area: Gimp.Drawable | None
    rough_fill: Gimp.Layer | None

    @classmethod
    def of(cls, config: Gimp.ProcedureConfig) -> "Options":
        values = {name: config.get_property(name.replace("_", "-")) for name in cls._fields}
        values["guides"] = parse_guides(values["guides"])
        values["grow"] = None if values["grow"] == AUTOMATIC_GROW else values["grow"]
        return cls(**values)


def parse_guides(text: str | None) -> str | list[str]:
    names = _words(text)
    if names in ([], ["auto"]):
        return "auto"
    if names != ["none"] and not set(names) <= set(GUIDES):
        raise Failure(f"“{text}” is no choice of guides. Give auto, none, or any of {','.join(GUIDES)}.")
    return [guide for guide in GUIDES if guide in names]


def wanted_ranks(config: Gimp.ProcedureConfig) -> list[int]:
    """The pick and then the other candidates to keep, counted from 0."""
    numbers = [str(number + 1) for number in range(MOST_CANDIDATES)]
    kept = _words(config.get_property("keep"))
    if not set(kept) <= set(numbers):
        raise Failure(f"Cannot keep “{config.get_property('keep')}”. Give numbers from 1 to {numbers[-1]}, as in 2,3.")
    return [config.get_property("pick") - 1, *map(numbers.index, kept)]


def items_for(name: str, image: Gimp.Image) -> list[Gimp.Drawable]:
    """What one of the item arguments can be in this image."""
    return [*(image.get_channels() if name == "sampling-area" else ()), *_descend(image.get_layers())]


def remember_items(config: Gimp.ProcedureConfig) -> None:
    """GIMP forgets layers and channels between runs, but not strings."""
    for name in ITEM_ARGUMENTS:
        item = config.get_property(name)
        config.set_property(f"last-{name}", _signature(item) if item and item.is_valid() else "")
        config.set_property(name, None)  # GIMP would warn that it cannot save it.


def recall_items(config: Gimp.ProcedureConfig, image: Gimp.Image) -> None:
    for name in ITEM_ARGUMENTS:
        last = config.get_property(f"last-{name}")
        known = (item for item in items_for(name, image) if _signature(item) == last)
        config.set_property(name, next(known, None) if last else None)


def _signature(item: Gimp.Item) -> str:
    return f"{item.get_id()} {item.get_name()}"


def _descend(layers: list[Gimp.Layer]) -> Iterator[Gimp.Layer]:
    for layer in layers:
        yield layer
        if layer.is_group():
            yield from _descend(layer.get_children())


def _words(text: str | None) -> list[str]:
    return (text or "").lower().replace(",", " ").split()
