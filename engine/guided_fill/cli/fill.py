"""`guided-fill fill`."""

from __future__ import annotations

import dataclasses
import importlib
import json
from argparse import Namespace
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

from guided_fill.atomic import replacing
from guided_fill.cli import terminal
from guided_fill.cli.arguments import MOST_CANDIDATES
from guided_fill.cli.job import fill_inputs, read_inputs
from guided_fill.errors import FillError
from guided_fill.files import check_destination, format_for, write_photo

if TYPE_CHECKING:
    from guided_fill.result import Candidate, Result


def run(options: Namespace) -> int:
    candidate_paths = _checked_destinations(options)
    pick = options.pick or 1
    with terminal.progress_bar() as progress:
        progress("reading", 0.0)
        with ThreadPoolExecutor(1) as thread:  # the decoders free the interpreter, so the engine loads meanwhile
            reading = thread.submit(read_inputs, options.photo, options.mask, options.output, options)
            importlib.import_module("guided_fill.api")
        inputs = reading.result()
        result = fill_inputs(inputs, options, progress)
        if pick > len(result.candidates):
            raise FillError(f"--pick {pick} asks for too much: this fill has {len(result.candidates)} candidate(s).")
        for path, candidate in [
            *zip(candidate_paths, result.candidates, strict=False),
            (options.output, result.candidates[pick - 1]),
        ]:
            pixels = candidate.render(progress)
            progress("writing", 0.0)
            write_photo(path, inputs.photo, pixels)
    for path, candidate in zip(candidate_paths, result.candidates, strict=False):
        terminal.say(f"{path}: score {candidate.score:.3f}, guides {','.join(candidate.guides) or 'none'}")
    if options.report:
        with replacing(options.report) as file:
            file.write(json.dumps(_report(result, options), indent=2).encode() + b"\n")
    return 0


def _checked_destinations(options: Namespace) -> list[Path]:
    """Check every place that will be written. Returns the candidates' paths."""
    output, candidates = options.output, []
    format_for(output)
    inputs = [path for path in (options.photo, options.mask, options.source, options.coarse) if path]
    if options.candidates:
        options.candidates.mkdir(parents=True, exist_ok=True)
        ranks = range(1, MOST_CANDIDATES + 1)
        candidates = [options.candidates / f"{output.stem}-{rank}{output.suffix}" for rank in ranks]
    for path in (output, *candidates):
        check_destination(path, [] if options.overwrite else inputs)
    if options.report:
        if options.report.resolve() in {path.resolve() for path in (output, *candidates, *inputs)}:
            raise FillError(f"The report would replace the picture {options.report}. Give it a name of its own.")
        check_destination(options.report, inputs)
    return candidates


def _report(result: Result, options: Namespace) -> dict[str, object]:
    def ranked(candidates: list[Candidate]) -> list[dict[str, object]]:
        return [{"guides": list(candidate.guides), "score": float(candidate.score)} for candidate in candidates]

    return {
        **{name: str(getattr(options, name)) for name in ("photo", "mask", "output")},
        "seed": options.seed,
        "pick": options.pick or 1,
        "box": result.box._asdict(),
        "candidates": ranked(result.candidates),
        "regions": [
            {"box": region.box._asdict(), "candidates": ranked(region.candidates)} for region in result.regions
        ],
        "stages": {name: dataclasses.asdict(stage) for name, stage in result.stages.items()},
    }
