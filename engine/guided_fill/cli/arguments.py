"""The command line's grammar. It imports nothing heavy, so help and usage errors come at once."""

import argparse
from collections.abc import Callable
from pathlib import Path

GUIDES = ("structure", "depth", "segmentation")
NETWORKS = ("lama", "depth", "dinov2")
MOST_CANDIDATES = 2 ** len(GUIDES)


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(prog="guided-fill", description="Remove objects from camera-sized photos.")
    top.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=summary, description=summary)
        added.add_argument("--model-folder", type=Path, metavar="DIR", help="where the networks' weights are kept")
        added.add_argument("--debug", action="store_true", help="show the traceback of an error")
        return added

    fill = command("fill", "fill the masked part of one photo")
    fill.add_argument("photo", type=Path, metavar="PHOTO", help="JPEG, PNG, TIFF, WebP, HEIC or AVIF")
    fill.add_argument("mask", type=Path, metavar="MASK", help="the photo's size: white removes, black keeps")
    fill.add_argument("-o", "--output", type=Path, required=True, metavar="OUT", help="its extension picks the format")
    _add_fill_options(fill)
    fill.add_argument("--coarse", type=Path, metavar="IMAGE", help="another tool's rough fill of the whole frame")
    fill.add_argument("--candidates", type=Path, metavar="DIR", help="also write every candidate here, best first")
    ranks = range(1, MOST_CANDIDATES + 1)
    fill.add_argument("--pick", type=int, choices=ranks, metavar="N", help="write the N-th best candidate")
    fill.add_argument("--report", type=Path, metavar="FILE.json", help="write the regions, scores and stages here")

    batch = command("batch", "fill a folder of photos; run it again to resume")
    batch.add_argument("photos", type=Path, metavar="PHOTOS", help="a folder")
    batch.add_argument("masks", type=Path, metavar="MASKS", help="a folder of masks named after them, or one mask")
    batch.add_argument("-o", "--output", type=Path, required=True, metavar="DIR", help="the folder for the results")
    _add_fill_options(batch)
    batch.add_argument("--format", metavar="EXT", help="write this format, such as png (default: each photo's own)")
    batch.add_argument("--jobs", type=_at_least(1), default=2, metavar="N", help="photos in hand at once (default: 2)")

    models = command("models", "list, download, verify, import or remove the networks' weights")
    models.add_argument("action", nargs="?", default="list", choices=("list", "download", "verify", "import", "remove"))
    models.add_argument("names", nargs="*", metavar="NAME", help=f"{', '.join(NETWORKS)} (default: all); import: files")

    command("doctor", "check the installation, the networks and the GIMP plug-in")

    demo = command("demo", "remove two objects from a sample photo, and write a before and after picture")
    demo.add_argument("-o", "--output", type=Path, default=Path("guided-fill-demo.jpg"), metavar="OUT")
    _add_network_options(demo)
    return top


def _add_fill_options(command: argparse.ArgumentParser) -> None:
    add, either = command.add_argument, argparse.BooleanOptionalAction
    guides = _word_or_list(("auto", "none"), GUIDES)
    add("--guides", type=guides, default="auto", help=f"auto (default), none, or a list from {','.join(GUIDES)}")
    add("--seed", type=_at_least(0), default=0, metavar="N", help="another seed gives another fill (default: 0)")
    add("--grow", type=_at_least(0), metavar="PX", help="grow the mask by this much (default: a few pixels)")
    add("--source", type=Path, metavar="MASK", help="copy only from where this mask is white")
    add("--invert", action=either, help="black removes; --no-invert accepts a mask that looks inverted or unclear")
    add("--linear", action=either, help="the values are linear light (default: only for float photos)")
    add("--overwrite", action="store_true", help="allow an output to replace an input")
    add("--allow-loss", action="store_true", help="allow a format that cannot hold the photo's depth, alpha or colour")
    _add_network_options(command)


def _add_network_options(command: argparse.ArgumentParser) -> None:
    models = _word_or_list(("auto", "required", "builtin"), NETWORKS)
    choices = f"auto (default), required, builtin, or a list from {','.join(NETWORKS)}"
    command.add_argument("--models", type=models, default="auto", help=choices)
    command.add_argument("--offline", action="store_true", help="open no connection")


def _word_or_list(words: tuple[str, ...], names: tuple[str, ...]) -> Callable[[str], str | list[str]]:
    def parse(text: str) -> str | list[str]:
        listed = [name.strip() for name in text.split(",")]
        if text not in words and not set(listed) <= set(names):
            raise argparse.ArgumentTypeError(f"{text!r} is not {', '.join(words)} or a list from {','.join(names)}")
        return text if text in words else listed

    return parse


def _at_least(least: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise argparse.ArgumentTypeError(f"{text!r} is not a whole number, {least} or more")
        return int(text)

    return parse


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version  # too slow to import for every command

        print(f"guided-fill {version('guided-fill')}")
        parser.exit()
