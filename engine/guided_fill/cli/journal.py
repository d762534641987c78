"""The record in a batch's output folder that lets it resume."""

import contextlib
import json
import threading
from pathlib import Path


class Journal:
    """For each output of ours, what it was made from; "" while it is being made. A line is added for each change."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / ".guided-fill-batch"
        self._lock = threading.Lock()
        self._made_from: dict[str, str] = {}
        with contextlib.suppress(FileNotFoundError):
            for line in self.path.read_bytes().splitlines():
                with contextlib.suppress(ValueError):  # the line that a kill cut short
                    self._made_from.update(json.loads(line))

    def made_from(self, output: Path) -> str | None:
        return self._made_from.get(output.name)

    def record(self, output: Path, made_from: str) -> None:
        with self._lock, self.path.open("a") as file:
            file.write("\n" + json.dumps({output.name: made_from}))
