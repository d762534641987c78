"""Runs in GIMP's own Python, for remote.py. Pixels travel as (bytes, width, height), since numpy may be missing."""

import ast
import json
import os
import subprocess
import time
import traceback
from contextlib import suppress
from multiprocessing.connection import Listener

from gi.repository import Babl, Gegl, Gimp, Gio, GLib, GObject


def serve():
    names = dict(globals())
    with Listener(os.environ["REMOTE_ADDRESS"]) as listener, listener.accept() as connection, suppress(EOFError):
        while True:
            code, variables = connection.recv()
            names.update(variables)
            try:
                module = ast.parse(code)
                last = module.body.pop().value if isinstance(module.body[-1], ast.Expr) else None
                exec(compile(module, "<test>", "exec"), names)
                value = last and eval(compile(ast.Expression(last), "<test>", "eval"), names)
                connection.send(("", None if isinstance(value, GObject.Object) else value))
            except Exception:
                connection.send((traceback.format_exc(), None))


def load(path):
    return Gimp.file_load(Gimp.RunMode.NONINTERACTIVE, Gio.File.new_for_path(path))


def new_image(width, height, gray=False, precision="U8_NON_LINEAR", wide_gamut=False):
    base = Gimp.ImageBaseType.GRAY if gray else Gimp.ImageBaseType.RGB
    image = Gimp.Image.new_with_precision(width, height, base, getattr(Gimp.Precision, precision))
    if wide_gamut:
        profiles = Gimp.ColorProfile
        image.set_color_profile(profiles.new_d50_gray_lab_trc() if gray else profiles.new_rgb_adobe())
    return image


def add_layer(image, name, pixels=None, alpha=False, offset=(0, 0), parent=None):
    data, width, height = pixels or (None, image.get_width(), image.get_height())
    kind = ("GRAY" if image.get_base_type() == Gimp.ImageBaseType.GRAY else "RGB") + "A" * alpha + "_IMAGE"
    layer = Gimp.Layer.new(image, name, width, height, getattr(Gimp.ImageType, kind), 100, Gimp.LayerMode.NORMAL)
    layer.set_offsets(*offset)
    if data:
        write(layer, data)
    image.insert_layer(layer, parent, 0)
    return layer


def add_channel(image, data, name="mask"):
    channel = Gimp.Channel.new(image, name, image.get_width(), image.get_height(), 50, Gegl.Color.new("black"))
    write(channel, data)
    channel.set_visible(False)
    image.insert_channel(channel, None, 0)
    return channel


def select(image, data):
    write(image.get_selection(), data, "Y u8")
    image.get_selection().update(0, 0, image.get_width(), image.get_height())
    Gimp.Selection.translate(image, 0, 0)  # GIMP then forgets the old bounds.


def invert_with_a_filter(layer, within=None):
    """A filter keeps to the selection that it was made under."""
    image = layer.get_image()
    selection = read(image.get_selection(), "Y u8")[0]
    select(image, within or bytes(len(selection)))
    layer.append_filter(Gimp.DrawableFilter.new(layer, "gegl:invert-gamma", "Invert"))
    select(image, selection)


def whole(drawable):
    return Gegl.Rectangle.new(0, 0, drawable.get_width(), drawable.get_height())


def write(drawable, data, pixel_format=None):
    buffer = drawable.get_buffer()
    buffer.set(whole(drawable), pixel_format or Babl.get_name(drawable.get_format()), data)
    buffer.flush()


def read(drawable, pixel_format=None):
    pixel_format = pixel_format or Babl.get_name(drawable.get_format())
    data = drawable.get_buffer().get(whole(drawable), 1.0, pixel_format, Gegl.AbyssPolicy.NONE)
    return data, drawable.get_width(), drawable.get_height()


def visible(image):
    merged = Gimp.Layer.new_from_visible(image, image, "visible")
    pixels = read(merged)
    merged.delete()
    return pixels


def tree(layers):
    return [
        (layer.get_name(), tree(layer.get_children())) if layer.is_group() else layer.get_name() for layer in layers
    ]


def state(image):
    """All that a failed or cancelled fill must leave alone."""
    return {
        "layers": tree(image.get_layers()),
        "selected": [drawable.get_name() for drawable in image.get_selected_drawables()],
        "channels": len(image.get_channels()),
        "selection": hash(read(image.get_selection())),
        "visible": hash(visible(image)),
        "undo": image.undo_is_enabled(),
        "dirty": image.is_dirty(),
        "images": len(Gimp.get_images()),
    }


def fill(image, drawables=None, mode="NONINTERACTIVE", **arguments):
    """Run the procedure. Returns its report with the seconds it took, or {"error": message}."""
    procedure = Gimp.get_pdb().lookup_procedure("plug-in-guided-fill")
    config = procedure.create_config()
    config.set_property("run-mode", getattr(Gimp.RunMode, mode))
    config.set_property("image", image)
    config.set_core_object_array("drawables", drawables or image.get_selected_drawables())
    for name, value in ({"models": "builtin"} | arguments).items():
        config.set_property(name.replace("_", "-"), value)
    started = time.perf_counter()
    values = procedure.run(config)
    seconds = time.perf_counter() - started
    if values.index(0) != Gimp.PDBStatusType.SUCCESS:
        return {"error": Gimp.get_pdb().get_last_error()}
    return json.loads(values.index(2)) | {"seconds": seconds, "layer": values.index(1).get_name()}


def widgets(window):
    """Each widget that shows in a window with this in its title, as the accessibility bus describes it."""
    import gi

    gi.require_version("Atspi", "2.0")
    from gi.repository import Atspi

    def descend(widget):
        states = widget.get_state_set()
        if states.contains(Atspi.StateType.SHOWING):
            box = widget.get_extents(Atspi.CoordType.SCREEN)
            found.append(
                {
                    "role": widget.get_role_name(),
                    "name": widget.get_name().strip(),
                    "box": (box.x, box.y, box.width, box.height),
                    "states": [state.value_nick for state in states.get_states()],
                }
            )
            for child in children(widget):
                descend(child)

    def children(widget):
        return filter(None, map(widget.get_child_at_index, range(widget.get_child_count())))

    found = []
    for program in children(Atspi.get_desktop(0)):
        with suppress(GLib.Error):  # A program may leave at any moment.
            program.clear_cache()
            for top in children(program):
                if window in top.get_name():
                    descend(top)
    return found


def xdotool(*arguments):
    subprocess.run(["xdotool", *map(str, arguments)], check=True)
