"""`guided-fill models`."""

from argparse import Namespace
from pathlib import Path

from guided_fill.cli import terminal
from guided_fill.errors import FillError, ModelError
from guided_fill.models import MODELS, download_all, model_folder, self_check, statuses, store
from guided_fill.models.manifest import megabytes


def run(options: Namespace) -> int:
    if options.action == "import":
        return _import([Path(name) for name in options.names])
    if unknown := [name for name in options.names if name not in MODELS]:
        raise FillError(f"There is no network {unknown[0]!r}. They are {', '.join(MODELS)}.")
    actions = {"list": _list, "download": _download, "verify": _verify, "remove": _remove}
    return actions[options.action](options.names or list(MODELS))


def _list(names: list[str]) -> int:
    print(f"Model folder: {model_folder()}")
    for model, path, bytes_to_download, problem in statuses():
        if model.name in names:
            state = (
                f"downloaded, {megabytes(path.stat().st_size)}"
                if path
                else f"{megabytes(bytes_to_download)} to download"
            )
            print(f"{model.name:7} {model.title} ({model.purpose}, {model.licence}): {state}")
            if not path:
                print(f"{'':7} {model.sources[0].url}")
            if problem:
                print(f"{'':7} last time, {problem}")
    return 0


def _download(names: list[str]) -> int:
    size = sum(status.bytes_to_download for status in statuses() if status.model.name in names)
    print(f"{megabytes(size)} to download into {model_folder()}", flush=True)
    with terminal.progress_bar() as progress:
        problems = download_all(progress, names)
    for name in names:
        print(f"{MODELS[name].title}: {problems.get(name, 'ready')}")
    return 1 if problems else 0


def _verify(names: list[str]) -> int:
    status = 0
    for model in map(MODELS.__getitem__, names):
        present = [source for source in model.sources if store.path_of(source).exists()]
        try:
            for source in present:
                if not store.is_intact(source, rehash=True):
                    raise ModelError(f"{source.file} is damaged. `guided-fill models download` replaces it")
            verdict = f"intact, and passed its self-check on {self_check(model.name)}" if present else "not downloaded"
        except ModelError as error:
            verdict, status = str(error), 1
        print(f"{model.title}: {verdict}")
    return status


def _remove(names: list[str]) -> int:
    for name in names:
        store.remove(MODELS[name])
        print(f"{MODELS[name].title}: removed")
    return 0


def _import(paths: list[Path]) -> int:
    if not paths:
        raise FillError("Name the files to import. `guided-fill models list` shows where to fetch them.")
    return _verify([store.import_file(path).name for path in paths])
