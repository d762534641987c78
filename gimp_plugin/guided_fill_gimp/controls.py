"""The dialog's settings. Each widget follows its argument too, so that Reset and Load Saved Settings work."""

from collections.abc import Callable

from guided_fill_gimp import Failure, options
from guided_fill_gimp.gimp import Gimp, GObject
from guided_fill_gimp.gtk import GimpUi, Gtk

FIRST_MANUAL_GROW = 4
GUIDE_HINTS = {
    "structure": ("Str_ucture", "Continue edges and large shapes"),
    "depth": ("_Depth", "Copy from things that are equally far away"),
    "segmentation": ("Se_gmentation", "Copy from things of the same kind"),
}


def controls(config: Gimp.ProcedureConfig, image: Gimp.Image) -> Gtk.Widget:
    """The guides, and the rest folded away unless a remembered setting differs from its default."""
    settings = {
        **{name: _item_chooser(config, name, image) for name in options.ITEM_ARGUMENTS},
        "grow": _grow(config),
        "models": GimpUi.prop_choice_combo_box_new(config, "models"),
    }
    grid = Gtk.Grid(row_spacing=4, column_spacing=10, margin_top=6)
    for index, (name, widget) in enumerate(settings.items()):
        argument, (column, row) = config.find_property(name), divmod(index, 2)
        label = Gtk.Label(label=argument.nick, use_underline=True, xalign=0, mnemonic_widget=widget)
        widget.set_tooltip_text(argument.blurb)
        widget.set_hexpand(column == 0)
        grid.attach(label, 2 * column, row, 1, 1)
        grid.attach(widget, 2 * column + 1, row, 1, 1)
    switches = ("sample-merged", "offline")
    for column, name in enumerate(switches):
        grid.attach(GimpUi.prop_check_button_new(config, name, config.find_property(name).nick), 2 * column, 2, 2, 1)

    more = Gtk.Expander(label="Mor_e settings", use_underline=True)
    more.add(grid)
    changed = (
        config.get_property(name) != config.find_property(name).get_default_value() for name in (*settings, *switches)
    )
    more.set_expanded(any(changed))
    both = Gtk.Box(orientation=Gtk.Orientation.VERTICAL, spacing=10)
    both.add(_guides(config))
    both.add(more)
    return both


def _guides(config: Gimp.ProcedureConfig) -> Gtk.Widget:
    automatic = Gtk.CheckButton(label="Automat_ic", use_underline=True)
    automatic.set_tooltip_text("Try every combination of guides, and rank the results")
    checks = {}
    for guide, (label, hint) in GUIDE_HINTS.items():
        checks[guide] = Gtk.CheckButton(label=label, use_underline=True, tooltip_text=hint, active=True)
        automatic.bind_property("active", checks[guide], "sensitive", GObject.BindingFlags.INVERT_BOOLEAN)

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

    bind(config, "guides", show, value, [(check, "toggled") for check in (automatic, *checks.values())])
    return beside(Gtk.Label(label="Guides"), automatic, *checks.values(), spacing=16)


def _grow(config: Gimp.ProcedureConfig) -> Gtk.Widget:
    automatic = Gtk.CheckButton(label="Auto")
    pixels = GimpUi.SpinButton.new_with_range(0, options.MOST_GROW, 1)
    pixels.set_value(FIRST_MANUAL_GROW)
    automatic.bind_property("active", pixels, "sensitive", GObject.BindingFlags.INVERT_BOOLEAN)

    def show(grow: int) -> None:
        automatic.set_active(grow == options.AUTOMATIC_GROW)
        if grow != options.AUTOMATIC_GROW:
            pixels.set_value(grow)

    def value() -> int:
        return options.AUTOMATIC_GROW if automatic.get_active() else pixels.get_value_as_int()

    bind(config, "grow", show, value, [(automatic, "toggled"), (pixels, "value-changed")])
    return beside(automatic, pixels)


def _item_chooser(config: Gimp.ProcedureConfig, name: str, image: Gimp.Image) -> Gtk.Widget:
    items = [None, *options.items_for(name, image)]
    combo = Gtk.ComboBoxText()
    combo.get_cells()[0].set_property("ellipsize", "end")
    combo.append_text("Around the selection" if name == "sampling-area" else "Automatic")
    for item in filter(None, items):
        combo.append_text(f"{'Layer' if item.is_layer() else 'Channel'}: {item.get_name()}")

    def show(item: Gimp.Item | None) -> None:
        combo.set_active(items.index(item) if item in items else 0)

    bind(config, name, show, lambda: items[combo.get_active()], [(combo, "changed")])
    return combo


def beside(*widgets: Gtk.Widget, spacing: int = 6) -> Gtk.Box:
    row = Gtk.Box(spacing=spacing)
    for widget in widgets:
        row.add(widget)
    return row


def bind(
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
