"""The candidates as a grid of thumbnails, bound to the `pick` and `keep` arguments."""

from guided_fill_gimp.controls import bind
from guided_fill_gimp.gimp import Gimp, GLib
from guided_fill_gimp.gtk import GdkPixbuf, Gtk
from guided_fill_gimp.job import Thumbnail

COLUMNS = 4
THUMBNAIL_SIZE = (148, 124)
STYLE = b"""
flowboxchild { padding: 3px; border: 2px solid transparent; border-radius: 5px; }
flowboxchild:selected { border-color: #3584e4; background: alpha(#3584e4, 0.2); }
"""


class Gallery(Gtk.FlowBox):
    def __init__(self, config: Gimp.ProcedureConfig) -> None:
        super().__init__(homogeneous=True, min_children_per_line=COLUMNS, max_children_per_line=COLUMNS)
        self.set_selection_mode(Gtk.SelectionMode.BROWSE)
        self._cards = [_Card(rank) for rank in range(2 * COLUMNS)]
        for card in self._cards:
            self.add(card)
        bind(config, "pick", self._show_pick, self._pick, [(self, "selected-children-changed")])
        bind(config, "keep", self._show_kept, self._kept, [(card.keep, "toggled") for card in self._cards])
        self.present([], [])

    def present(self, names: list[str], thumbnails: list[Thumbnail]) -> None:
        """Show these candidates with the best one picked. Unused places stay, so the dialog keeps its size."""
        self.reset()
        for rank, card in enumerate(self._cards):
            card.set_sensitive(rank < len(names))
            card.set_opacity(rank < len(names))
            if rank < len(names):
                card.present(names[rank], thumbnails[rank])
        self.set_sensitive(True)

    def reset(self) -> None:
        """Forget the choices, and grey out candidates that are about to be replaced."""
        self._show_kept("")
        self._show_pick(1)
        self.set_sensitive(False)

    def _pick(self) -> int:
        return next((card.number for card in self.get_selected_children()), 1)

    def _show_pick(self, number: int) -> None:
        self.select_child(self._cards[number - 1])

    def _kept(self) -> str:
        return ",".join(str(card.number) for card in self._cards if card.keep.get_active())

    def _show_kept(self, numbers: str | None) -> None:
        for card in self._cards:
            card.keep.set_active(str(card.number) in (numbers or ""))


class _Card(Gtk.FlowBoxChild):
    def __init__(self, rank: int) -> None:
        super().__init__()
        self.number = rank + 1
        self._picture = Gtk.Image()
        self._picture.set_size_request(*THUMBNAIL_SIZE)
        self._name = Gtk.Label(wrap=True, max_width_chars=1, xalign=0, yalign=0)
        self.keep = Gtk.CheckButton(label="Keep", tooltip_text="Also keep this one, as a hidden layer in a group")
        title = Gtk.Label(label="<b>1  Best</b>" if rank == 0 else f"<b>{self.number}</b>", use_markup=True)

        heading = Gtk.Box()
        heading.pack_start(title, False, False, 0)
        heading.pack_end(self.keep, False, False, 0)
        column = Gtk.Box(orientation=Gtk.Orientation.VERTICAL, spacing=2)
        self._name.set_size_request(-1, self._name.create_pango_layout("two\nlines").get_pixel_size().height)
        for part in (self._picture, heading, self._name):
            column.add(part)
        self.add(column)
        style = Gtk.CssProvider()
        style.load_from_data(STYLE)
        self.get_style_context().add_provider(style, Gtk.STYLE_PROVIDER_PRIORITY_USER + 1)

    def present(self, name: str, thumbnail: Thumbnail) -> None:
        width, height, rgb = thumbnail
        pixbuf = GdkPixbuf.Pixbuf.new_from_bytes(
            GLib.Bytes.new(rgb), GdkPixbuf.Colorspace.RGB, False, 8, width, height, 3 * width
        )
        self._picture.set_from_pixbuf(pixbuf)
        self._name.set_text(name)
        self.get_accessible().set_name(f"Candidate {self.number}: {name}")
