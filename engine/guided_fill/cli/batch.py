"""`guided-fill batch`."""

import hashlib
from argparse import Namespace
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tqdm import tqdm

from guided_fill.atomic import discard_leftovers
from guided_fill.cli import terminal
from guided_fill.cli.job import fill_inputs, read_inputs
from guided_fill.cli.journal import Journal
from guided_fill.cli.pairing import Pairing, folded
from guided_fill.errors import FillError, ModelError
from guided_fill.files import check_destination, format_for, write_photo
from guided_fill.progress import Progress

SETTINGS = ("guides", "seed", "grow", "invert", "linear", "models")  # those that change the pixels


def run(options: Namespace) -> int:
    batch = Batch(options)
    photos = batch.pairing.photos
    tally: Counter[str] = Counter()
    failures = []
    # With two photos in hand, one is read or written while the other is filled.
    with (
        tqdm(total=len(photos), unit="photo", disable=None, leave=False) as bar,
        terminal.progress_bar() as progress,
        ThreadPoolExecutor(options.jobs) as threads,
    ):
        outcomes = [threads.submit(batch.fill, photo, progress) for photo in photos]
        for number, photo in enumerate(photos, 1):
            try:
                outcome = outcomes.pop(0).result()
            except Exception as error:
                if options.debug or isinstance(error, ModelError):  # a required network would fail every photo
                    threads.shutdown(cancel_futures=True)
                    raise
                outcome = "failed"
                failures.append(f"  {photo.name}: {terminal.cause_of(error)}")
            tally[outcome] += 1
            terminal.say(f"[{number}/{len(photos)}] {photo.name}: {outcome}")
            bar.update()
    for line in (", ".join(f"{count} {outcome}" for outcome, count in sorted(tally.items(), reverse=True)), *failures):
        terminal.say(line)
    return 1 if failures else 0


class Batch:
    def __init__(self, options: Namespace) -> None:
        self._options = options
        self.pairing = Pairing(options.photos, options.masks)
        if not self.pairing.photos:
            raise FillError(f"There are no photos in {options.photos}. Folders inside it are not searched.")
        outputs = [self._output_of(photo) for photo in self.pairing.photos]
        format_for(outputs[0])
        options.output.mkdir(parents=True, exist_ok=True)
        if options.output.samefile(options.photos) and not options.overwrite:
            raise FillError(f"{options.output} is the photos' own folder. Pass --overwrite to write there.")
        self._journal = Journal(options.output)
        check_destination(self._journal.path)
        self._claims = Counter(folded(output.name) for output in outputs)

    def _output_of(self, photo: Path) -> Path:
        extension = self._options.format
        return self._options.output / (f"{photo.stem}.{extension.lstrip('.')}" if extension else photo.name)

    def fill(self, photo: Path, progress: Progress) -> str:
        options, mask, output = self._options, self.pairing.mask_of(photo), self._output_of(photo)
        if self._claims[folded(output.name)] > 1:
            raise FillError(f"Another photo would also be written to {output}.")
        made_from = self._journal.made_from(output)
        if made_from == "":
            discard_leftovers(output)
        elif output.exists():
            if made_from and made_from.startswith(_stamp(output)):
                if made_from == self._fingerprint(output, photo, mask):
                    return "already done"
            elif not options.overwrite:  # someone else's file, or ours with their retouching in it
                raise FillError(f"{output} is not as a batch left it. Pass --overwrite to replace it.")
        check_destination(output, [] if options.overwrite else [photo, mask])

        inputs = read_inputs(photo, mask, output, options)
        pixels = fill_inputs(inputs, options, progress).candidates[0].render(progress)
        self._journal.record(output, "")
        write_photo(output, inputs.photo, pixels)
        self._journal.record(output, self._fingerprint(output, photo, mask))
        return "filled"

    def _fingerprint(self, output: Path, photo: Path, mask: Path) -> str:
        """The output's own stamp, then a digest of all that it was made from."""
        stamps = [_stamp(path) for path in (photo, mask, self._options.source) if path]
        recipe = repr((stamps, [getattr(self._options, name) for name in SETTINGS]))
        return _stamp(output) + hashlib.sha256(recipe.encode()).hexdigest()[:16]


def _stamp(path: Path) -> str:
    stat = path.stat()
    return f"{stat.st_size} {stat.st_mtime_ns} "
