"""Using GIMP's windows as a person does: find a widget by its text, and click it with the pointer."""

import time

from remote import wait_for

DIALOG, MAIN = "Guided High-Res Fill", "GIMP"


def find(gimp, name, window=DIALOG, role=""):
    """The first widget on the screen whose name starts with this, or None."""
    widgets = gimp("widgets(window)", window=window)
    return next((each for each in widgets if each["name"].startswith(name) and role in each["role"]), None)


def wait_until_usable(gimp, name, window=DIALOG, role=""):
    def usable():
        widget = find(gimp, name, window, role)
        return widget and "sensitive" in widget["states"] and widget

    return wait_for(usable, f"“{name}” in {window}", 60)


def click(gimp, name, window=DIALOG, role=""):
    click_on(gimp, wait_until_usable(gimp, name, window, role))


def click_on(gimp, widget):
    point_at(gimp, widget)
    gimp("xdotool('click', 1, 'sleep', 0.1)")


def point_at(gimp, widget):
    x, y, width, height = widget["box"]
    gimp(
        "xdotool('mousemove', x - 1, y, 'sleep', 0.05, 'mousemove', x, y)", x=x + min(width // 2, 30), y=y + height // 2
    )


def choose(gimp, menu, *path):
    """Go down GIMP's menus. A submenu opens under the pointer, and a click would close it again."""
    click(gimp, menu, MAIN, "menu")
    for submenu in path[:-1]:
        point_at(gimp, wait_until_usable(gimp, submenu, MAIN, "menu"))
    time.sleep(0.6)  # GTK takes a click within half a second for the end of the one that opened the menu.
    click(gimp, path[-1], MAIN, "menu")


def open_dialog(gimp):
    choose(gimp, "Filters", "Enhance", "Guided High-Res Fill")
    wait_until_usable(gimp, "Cancel")
    gimp("xdotool('search', '--onlyvisible', '--name', title, 'windowmove', 720, 0, 'sleep', 0.2)", title=f"^{DIALOG}")


def close_dialog(gimp, button):
    click(gimp, button)
    wait_for(lambda: gimp.plug_in_pid() is None, "the plug-in to end")
