"""One fill's conversation with the worker, cut into short steps. `guided_fill.worker` describes the messages."""

import json
from collections.abc import Callable, Generator, Iterator
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

from guided_fill_gimp import Failure
from guided_fill_gimp.engine import PATIENCE, Engine, connect

Box = list[int]
Message = dict[str, Any]
Reader = Callable[[str, list[Box], Box], Iterator[bytes]]
"""Given a picture's name, boxes, and a box round them all, yields the boxes' pixels in strips of rows."""

STAGE_TEXTS = {
    "coarse fill": "Sketching the fill",
    "guides": "Reading structure, depth and regions",
    "candidates": "Trying candidates",
    "curation": "Ranking the candidates",
    "full size": "Rendering at full size",
}


class Thumbnail(NamedTuple):
    width: int
    height: int
    rgb: bytes


class Strip(NamedTuple):
    box: Box
    pixels: bytes
    mask: bytes


class Render(NamedTuple):
    """A candidate at full size."""

    name: str
    box: Box
    strips: list[Strip]


class Job:
    """Call `step` until it returns False, and `renders` then holds each rank in `wanted`, which may change."""

    def __init__(self, engine: Engine, request: Message, read: Reader) -> None:
        self.wanted = [0]
        self.status = ("Starting the engine", 0.0)
        self.downloads: list[tuple[str, int]] = []
        self.names: list[str] = []
        self.thumbnails: list[Thumbnail] = []
        self.stages: dict[str, Message] = {}
        self.engine_seconds = 0.0
        self._renders: dict[int, Render] = {}
        self._engine = engine
        self._steps = self._converse(request, read)

    def step(self) -> bool:
        """Work for a moment. False when there is nothing left to do."""
        try:
            return not next(self._steps)
        except (EOFError, OSError):
            raise Failure(
                "The engine stopped, perhaps for lack of memory. Try again, and if it keeps happening run "
                f"“guided-fill doctor”. Its log is {self._engine.log}"
            ) from None

    def close(self) -> None:
        """Hang up, which cancels whatever the worker is doing for this job."""
        self._steps.close()

    @property
    def renders(self) -> list[Render]:
        """The wanted candidates that are ready."""
        return [self._renders[rank] for rank in self._ranks() if rank in self._renders]

    @property
    def stand_ins(self) -> str:
        """A sentence that names the built-in stages that stood in for networks, if any did."""
        names = [stage["implementation"] for stage in self.stages.values() if stage["note"]]
        return f"Standing in for networks: {', '.join(names)}." if names else ""

    def _ranks(self) -> list[int]:
        # A speck of dust has one candidate, and Repeat must still work on it.
        return list(dict.fromkeys(min(rank, len(self.names) - 1) for rank in self.wanted))

    def _converse(self, request: Message, read: Reader) -> Generator[bool | None, None, None]:
        """Yields True whenever it has nothing to do."""
        with (yield from connect(self._engine)) as connection:
            connection.send_bytes(json.dumps(request).encode())
            while (event := (yield from self._next_event(connection)))["event"] != "found":
                if event["event"] == "downloads":
                    self.downloads = event["models"]
                elif event["event"] == "thumbnail":
                    self.thumbnails.append(Thumbnail(event["size"][0], event["size"][1], connection.recv_bytes()))
                else:
                    self.status = ("Reading the photo", 0.0)
                    for strip in read(event["name"], event["boxes"], event["bounds"]):
                        connection.send_bytes(strip)
                        yield None
            self.names = [" + ".join(guides).capitalize() or "No guides" for guides in event["guides"]]
            self.stages = event["stages"]

            while True:
                if missing := [rank for rank in self._ranks() if rank not in self._renders]:
                    self._renders[missing[0]] = yield from self._render(connection, missing[0])
                else:
                    yield True

    def _render(self, connection: Connection, rank: int) -> Generator[None, None, Render]:
        connection.send_bytes(json.dumps({"render": rank}).encode())
        strips = []
        while (event := (yield from self._next_event(connection)))["event"] == "strip":
            strips.append(Strip(event["box"], connection.recv_bytes(), connection.recv_bytes()))
        self.engine_seconds = event["engine_seconds"]
        return Render(self.names[rank], event["box"], strips)

    def _next_event(self, connection: Connection) -> Generator[None, None, Message]:
        while True:
            yield
            if not connection.poll(PATIENCE):
                continue
            event = json.loads(connection.recv_bytes())
            if event["event"] == "error":
                raise Failure(event["message"])
            if event["event"] != "progress":
                return event
            stage = event["stage"]
            self.status = (STAGE_TEXTS.get(stage, stage[:1].upper() + stage[1:]), event["fraction"])
