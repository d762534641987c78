"""The dialog's settings. Each widget follows its argument too, so that Reset and Load Saved Settings work."""

from collections.abc import Callable

from guided_fill_gimp import Failure, options
from guided_fill_gimp.gimp import Gimp, GObject
from guided_fill_gimp.gtk import GimpUi, Gtk

FIRST_MANUAL_GROW = 4
GUIDE_HINTS = {
    "structure": ("Str_ucture", "Continue edges and large shapes"),
    "depth": ("_Depth", "Copy from things that are equally far away"),
    "segmentation": ("S_egmentation", "Copy from things of the same kind"),
}


def controls(config: Gimp.ProcedureConfig, image: Gimp.Image) -> Gtk.Widget:
    guides = GimpUi.Frame.new("Guides")
    guides.add(_guides(config))

    grid = Gtk.Grid(row_spacing=4, column_spacing=12)
    rows = {
        "grow": _grow(config),
        **{name: _item_chooser(config, name, image) for name in options.ITEM_ARGUMENTS},
        "models": _beside(GimpUi.prop_choice_combo_box_new(config, "models"), _check(config, "offline")),
    }
    for row, (name, widget) in enumerate(rows.items()):
        argument = config.find_property(name)
        label = Gtk.Label(label=argument.nick, use_underline=True, xalign=0, mnemonic_widget=widget)
        widget.set_tooltip_text(argument.blurb)
        widget.set_hexpand(True)
        grid.attach(label, 0, row, 1, 1)
        grid.attach(widget, 1, row, 1, 1)
    grid.attach(_check(config, "sample-merged"), 0, len(rows), 2, 1)
    source = GimpUi.Frame.new("Selection and source")
    source.add(grid)

    both = _beside(guides, source)
    both.set_spacing(36)
    return both


def _guides(config: Gimp.ProcedureConfig) -> Gtk.Widget:
    automatic = Gtk.CheckButton(label="Automat_ic", use_underline=True)
    automatic.set_tooltip_text("Try every combination of guides, and rank the results")
    column = Gtk.Box(orientation=Gtk.Orientation.VERTICAL, spacing=4)
    column.add(automatic)
    checks = {}
    for guide, (label, hint) in GUIDE_HINTS.items():
        checks[guide] = Gtk.CheckButton(label=label, use_underline=True, tooltip_text=hint, margin_start=18, active=True)
        automatic.bind_property("active", checks[guide], "sensitive", GObject.BindingFlags.INVERT_BOOLEAN)
        column.add(checks[guide])

    def show(text: str) -> None:
        try:
            guides = options.parse_guides(text)
        except Failure:
            return  # The dialog shows the reason, and any click mends it.
        automatic.set_active(guides == "auto")
        for guide, check in checks.items():
            check.set_active(guides == "auto" or guide in guides)

    def value() -> str:
        chosen = ",".join(guide for guide, check in checks.items() if check.get_active())
        return "auto" if automatic.get_active() else chosen or "none"

    _bind(config, "guides", show, value, [(check, "toggled") for check in (automatic, *checks.values())])
    return column


def _grow(config: Gimp.ProcedureConfig) -> Gtk.Widget:
    automatic = Gtk.CheckButton(label="To suit the photo")
    pixels = GimpUi.SpinButton.new_with_range(0, options.MOST_GROW, 1)
    pixels.set_value(FIRST_MANUAL_GROW)
    unit = Gtk.Label(label="px")
    for widget in (pixels, unit):
        automatic.bind_property("active", widget, "sensitive", GObject.BindingFlags.INVERT_BOOLEAN)

    def show(grow: int) -> None:
        automatic.set_active(grow == options.AUTOMATIC_GROW)
        if grow != options.AUTOMATIC_GROW:
            pixels.set_value(grow)

    def value() -> int:
        return options.AUTOMATIC_GROW if automatic.get_active() else pixels.get_value_as_int()

    _bind(config, "grow", show, value, [(automatic, "toggled"), (pixels, "value-changed")])
    return _beside(automatic, pixels, unit)


def _item_chooser(config: Gimp.ProcedureConfig, name: str, image: Gimp.Image) -> Gtk.Widget:
    items = [None, *options.items_for(name, image)]
    combo = Gtk.ComboBoxText()
    combo.get_cells()[0].set_property("ellipsize", "end")
    combo.append_text("Around the selection" if name == "sampling-area" else "Automatic")
    for item in filter(None, items):
        combo.append_text(f"{'Layer' if item.is_layer() else 'Channel'}: {item.get_name()}")

    def show(item: Gimp.Item | None) -> None:
        combo.set_active(items.index(item) if item in items else 0)

    _bind(config, name, show, lambda: items[combo.get_active()], [(combo, "changed")])
    return combo


def _check(config: Gimp.ProcedureConfig, name: str) -> Gtk.Widget:
    return GimpUi.prop_check_button_new(config, name, config.find_property(name).nick)


def _beside(*widgets: Gtk.Widget) -> Gtk.Box:
    row = Gtk.Box(spacing=8)
    for widget in widgets:
        row.add(widget)
    return row


def _bind(
    config: Gimp.ProcedureConfig,
    name: str,
    show: Callable[..., None],
    value: Callable[[], object],
    signals: list[tuple[Gtk.Widget, str]],
) -> None:
    """Keep an argument and its widgets in step, without one's change echoing back from the other."""
    busy = False

    def once(change: Callable[[], object]) -> None:
        nonlocal busy
        if not busy:
            busy = True
            change()
            busy = False

    show(config.get_property(name))
    config.connect(f"notify::{name}", lambda *_: once(lambda: show(config.get_property(name))))
    for widget, signal in signals:
        widget.connect(signal, lambda *_: once(lambda: config.set_property(name, value())))
