"""The procedure as GIMP sees it."""

import json
from contextlib import closing

from guided_fill_gimp import TITLE, Failure, options
from guided_fill_gimp.engine import installed_engine
from guided_fill_gimp.gimp import Gimp, GLib, GObject
from guided_fill_gimp.job import Job
from guided_fill_gimp.layers import add_result
from guided_fill_gimp.source import Source, check, chosen_layer

NAME = "plug-in-guided-fill"


class GuidedFill(Gimp.PlugIn):
    def do_query_procedures(self) -> list[str]:
        return [NAME]

    def do_set_i18n(self, name: str) -> bool:
        return False

    def do_create_procedure(self, name: str) -> Gimp.Procedure:
        procedure = Gimp.ImageProcedure.new(self, name, Gimp.PDBProcType.PLUGIN, run, None)
        procedure.set_image_types("RGB*, GRAY*")
        sensitive = Gimp.ProcedureSensitivityMask
        procedure.set_sensitivity_mask(sensitive.DRAWABLE | sensitive.DRAWABLES)
        procedure.set_menu_label("_Guided High-Res Fill...")
        procedure.add_menu_path("<Image>/Filters/Enhance")
        procedure.set_documentation(
            "Remove what is selected, and fill the hole from the rest of the photo",
            "Adds the fill as a new layer with a layer mask, at the photo's full resolution.",
            name,
        )
        procedure.set_attribution(f"The {TITLE} project", "MIT licence", "2027")
        options.declare(procedure)
        return procedure


def run(
    procedure: Gimp.Procedure,
    run_mode: Gimp.RunMode,
    image: Gimp.Image,
    drawables: list[Gimp.Drawable],
    config: Gimp.ProcedureConfig,
    data: None,
) -> Gimp.ValueArray:
    try:
        check(image)
        engine, layer = installed_engine(), chosen_layer(drawables)
        if run_mode != Gimp.RunMode.NONINTERACTIVE:
            options.recall_items(config, image)

        if run_mode == Gimp.RunMode.INTERACTIVE:
            from guided_fill_gimp.dialog import Dialog  # Loading GTK would slow every scripted fill.

            if not (accepted := Dialog(procedure, config, engine, image, layer).ask()):
                return procedure.new_return_values(Gimp.PDBStatusType.CANCEL, None)
            source, job = accepted
        else:
            source = Source(image, layer, options.Options.of(config))
            job = Job(engine, source.request(), source.read)

        with closing(job):
            job.wanted = options.wanted_ranks(config)
            _finish(job)
        result = add_result(source, job.renders)
    except Failure as failure:
        error = GLib.Error.new_literal(Gimp.PlugIn.error_quark(), str(failure), 0)
        return procedure.new_return_values(Gimp.PDBStatusType.EXECUTION_ERROR, error)

    options.remember_items(config)
    if job.stand_ins and run_mode != Gimp.RunMode.INTERACTIVE:
        Gimp.message(job.stand_ins)
    if run_mode != Gimp.RunMode.NONINTERACTIVE:  # It makes GIMP composite the image, which a script need not wait for.
        Gimp.displays_flush()
    report = {"candidates": job.names, "stages": job.stages, "engine_seconds": job.engine_seconds}
    values = procedure.new_return_values(Gimp.PDBStatusType.SUCCESS, None)
    values.truncate(1)
    values.append(GObject.Value(Gimp.Layer, result))
    values.append(GObject.Value(GObject.TYPE_STRING, json.dumps(report)))
    return values


def _finish(job: Job) -> None:
    """Run the job under GIMP's progress bar. Its Cancel kills the plug-in, so the image changes only afterwards."""
    Gimp.progress_init(TITLE)
    shown = None
    while job.step():
        if job.status != shown:
            text, fraction = shown = job.status
            Gimp.progress_set_text(text)
            Gimp.progress_update(fraction)
    Gimp.progress_end()


def main(arguments: list[str]) -> None:
    Gimp.main(GuidedFill.__gtype__, arguments)
