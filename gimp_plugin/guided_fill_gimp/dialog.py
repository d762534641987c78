"""The dialog: it searches as soon as it opens, and again whenever a setting changes."""

from guided_fill_gimp import TITLE, Failure
from guided_fill_gimp.controls import beside, controls
from guided_fill_gimp.engine import Engine
from guided_fill_gimp.gallery import THUMBNAIL_SIZE, Gallery
from guided_fill_gimp.gimp import Gimp, GLib
from guided_fill_gimp.gtk import GimpUi, Gtk
from guided_fill_gimp.job import Job
from guided_fill_gimp.layers import Preview
from guided_fill_gimp.options import MOST_SEED, Options, wanted_ranks
from guided_fill_gimp.source import Source

SETTLE_MILLISECONDS = 200
"""A pause after a change, so that stepping through a spin button starts one search."""


class Dialog:
    def __init__(
        self,
        procedure: Gimp.Procedure,
        config: Gimp.ProcedureConfig,
        engine: Engine,
        image: Gimp.Image,
        layer: Gimp.Layer | None,
    ) -> None:
        self._config, self._engine, self._image, self._layer = config, engine, image, layer
        self._preview = Preview(image)
        self._work: tuple[Source, Job] | None = None
        self._presented = False
        self._timer = 0

        GimpUi.init("guided-fill")
        self._window = GimpUi.ProcedureDialog.new(procedure, config, TITLE)
        self._window.set_resizable(False)
        self._gallery = Gallery(config)
        self._progress = Gtk.ProgressBar(show_text=True, hexpand=True, valign=Gtk.Align.CENTER, ellipsize="end")
        self._notice = Gtk.Label(wrap=True, xalign=0, max_width_chars=1, hexpand=True)
        self._icon = Gtk.Image(valign=Gtk.Align.START)
        self._canvas = Gtk.CheckButton(label="_Preview", use_underline=True, active=True)
        self._canvas.set_tooltip_text("Show the picked candidate on the canvas")
        self._canvas.connect("toggled", lambda _: self._resume())
        again = Gtk.Button(label="_Try Again", use_underline=True, tooltip_text="Search again with a new seed")
        again.connect("clicked", lambda _: config.set_property("seed", (config.get_property("seed") + 1) % MOST_SEED))

        status = beside(self._canvas, self._progress, again, spacing=12)
        column = Gtk.Box(orientation=Gtk.Orientation.VERTICAL, spacing=8, margin_bottom=8)
        for widget in (self._gallery, status, beside(self._icon, self._notice), controls(config, image)):
            column.add(widget)
        column.show_all()
        self._window.get_content_area().pack_start(column, True, True, 0)

    def ask(self) -> tuple[Source, Job] | None:
        """The job, which may be unfinished, if the user accepts. The image is left as it was."""
        watching = self._config.connect("notify", lambda _, argument: self._changed(argument.name))
        self._schedule(0)
        try:
            accepted = self._window.run()
        finally:
            self._config.disconnect(watching)
            self._unschedule()
            self._preview.hide()
            self._window.hide()
            self._window.get_display().flush()
        if accepted:
            return self._work or self._begin()
        self._drop()
        return None

    def _changed(self, argument: str) -> None:
        if argument.replace("-", "_") in Options._fields:
            self._drop()
            self._gallery.reset()
            self._schedule(SETTLE_MILLISECONDS)
        else:
            self._resume()

    def _resume(self) -> None:
        if self._work and not self._timer:
            self._schedule(0)

    def _schedule(self, milliseconds: int) -> None:
        def step() -> bool:
            if self._step():
                return GLib.SOURCE_CONTINUE
            self._timer = 0
            return GLib.SOURCE_REMOVE

        def start() -> bool:
            self._timer = GLib.idle_add(step)  # Idle work waits for input and redrawing.
            return GLib.SOURCE_REMOVE

        self._unschedule()
        self._timer = GLib.timeout_add(milliseconds, start)

    def _unschedule(self) -> None:
        if self._timer:
            GLib.source_remove(self._timer)
        self._timer = 0

    def _begin(self) -> tuple[Source, Job]:
        self._preview.hide()
        source = Source(self._image, self._layer, Options.of(self._config))
        self._work = source, Job(self._engine, source.request(THUMBNAIL_SIZE), source.read)
        return self._work

    def _drop(self) -> None:
        if self._work:
            self._work[1].close()
        self._work, self._presented = None, False

    def _step(self) -> bool:
        """Work for a moment and show the outcome. False when there is nothing left to do."""
        try:
            source, job = self._work or self._begin()
            job.wanted = wanted_ranks(self._config)[:1]
            busy = job.step()
            if job.names and not self._presented:
                self._presented = True
                self._gallery.present(job.names, job.thumbnails)
            if not self._canvas.get_active():
                self._preview.hide()
            elif job.renders:
                self._preview.show(source, job.renders[0])
        except Failure as failure:
            self._drop()
            self._preview.hide()
            self._gallery.present([], [])
            self._report("No fill", 0.0, str(failure), failed=True)
            return False
        ready = "Click a candidate to see it on the canvas" if len(job.names) > 1 else "Ready"
        text, fraction = job.status if busy else (ready, 1.0)
        self._report(text, fraction, job.stand_ins if job.names else _download_notice(job.downloads))
        self._notice.set_tooltip_text("\n\n".join(stage["note"] for stage in job.stages.values() if stage["note"]))
        return busy

    def _report(self, text: str, fraction: float, notice: str, failed: bool = False) -> None:
        self._progress.set_text(text)
        self._progress.set_fraction(fraction)
        if notice != self._notice.get_text():
            self._notice.set_text(notice)
            icon = "dialog-warning" if failed else "dialog-information"
            self._icon.set_from_icon_name(icon if notice else None, Gtk.IconSize.MENU)
        self._window.set_response_sensitive(Gtk.ResponseType.OK, not failed)


def _download_notice(downloads: list[tuple[str, int]]) -> str:
    if not downloads:
        return ""
    listing = ", ".join(f"{title} ({size / 1e6:.0f} MB)" for title, size in downloads)
    return (
        f"To be downloaded, once: {listing}. Your photo stays on this computer. "
        "“Never download”, under More settings, goes without."
    )
