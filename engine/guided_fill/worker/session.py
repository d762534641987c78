"""One fill, from the plug-in's request to the last render."""

import json
import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from functools import reduce
from multiprocessing import AuthenticationError
from multiprocessing.connection import Connection, answer_challenge, deliver_challenge
from typing import Any

import numpy as np

import guided_fill
from guided_fill.errors import FillError
from guided_fill.geometry import MAX_PIXELS, Box
from guided_fill.models import statuses
from guided_fill.planning import boxes_read
from guided_fill.result import Candidate, Result
from guided_fill.worker import pixels

PROGRESS_INTERVAL = 0.1
BYTE = np.dtype(np.uint8)


class Cancelled(BaseException):
    """The plug-in has gone. Like an interrupt, this passes the engine's handlers of failed networks and downloads."""


@dataclass(frozen=True)
class Request:
    """What the plug-in opens with. Boxes are lists here, as JSON has them."""

    canvas: list[int]
    photo: list[int]
    selection: list[int]
    area: list[int] | None
    rough: bool
    component: str
    colours: int
    alpha: bool
    thumbnail_size: list[int] | None
    """Only the dialog has one."""
    options: dict[str, Any]

    @property
    def frame(self) -> Box:
        """The picture that the engine sees. What hangs off the canvas cannot be selected, so it must not guide."""
        return Box(*self.photo).clipped(Box(*self.canvas))

    @property
    def native(self) -> np.dtype:
        return np.dtype(pixels.COMPONENT_TYPES[self.component])


class Session:
    def __init__(self, connection: Connection) -> None:
        self.finished = False
        self._connection = connection
        self._computing = False
        self._reported = ("", 0.0)
        self._engine_seconds = 0.0

    def run(self, key: bytes) -> None:
        try:
            with self._connection, suppress(Cancelled, AuthenticationError, EOFError, ConnectionError):
                deliver_challenge(self._connection, key)
                answer_challenge(self._connection, key)
                self._serve()
        finally:
            self.finished = True

    def is_abandoned(self) -> bool:
        """Whether the engine is working for a plug-in that has hung up."""
        try:
            # The plug-in says nothing while the engine works, so all that there can be to read is the end.
            return self._computing and self._connection.poll() and self._computing
        except OSError:
            return True

    def _serve(self) -> None:
        try:
            request = Request(**json.loads(self._receive()))
            result = self._search(request)
            while True:
                self._render(request, result.candidates[json.loads(self._receive())["render"]])
        except FillError as error:
            self._send("error", message=str(error))
        except MemoryError:
            self._send("error", message="There is not enough memory. Close other images, or fill a part at a time.")
        except Exception as error:
            logging.getLogger(__name__).exception("The fill failed")
            self._send("error", message=f"The engine failed: {error!r}. Run install.py again to repair it.")

    def _search(self, request: Request) -> Result:
        frame, options = request.frame, request.options
        if frame.area > MAX_PIXELS:
            raise FillError(f"The layer has more than {MAX_PIXELS // 10**6} megapixels. Fill a cropped copy of it.")
        if request.thumbnail_size:
            self._send("downloads", models=_downloads(request))
        mask, source = self._read_selection(request), self._read_area(request)
        boxes = boxes_read(mask, grow=options["grow"], source=source)
        photo = self._read_picture("photo", request, boxes, request.colours + request.alpha)
        if request.alpha and not all(photo[box.slices][..., -1].all() for box in boxes):
            boxes = [Box.of(mask.shape)]  # Past transparent pixels, the engine may look further.
            photo = self._read_picture("photo", request, boxes, request.colours + 1)
        photo.flags.writeable = False
        coarse = self._read_rough(request, boxes, photo, mask) if request.rough else None

        with self._working():
            result = guided_fill.fill(photo, mask, source=source, coarse=coarse, progress=self._progress, **options)
        if request.thumbnail_size:
            for candidate in result.candidates:
                picture = pixels.thumbnail(candidate.preview, *request.thumbnail_size)
                self._send("thumbnail", picture, size=picture.shape[1::-1])
        stages = {name: asdict(stage) for name, stage in result.stages.items()}
        self._send("found", guides=[candidate.guides for candidate in result.candidates], stages=stages)
        return result

    def _render(self, request: Request, candidate: Candidate) -> None:
        with self._working():
            pieces = candidate.pieces(self._progress)
        bounds = reduce(Box.union, (piece.box for piece in pieces))
        origin = request.frame[:2]
        for strip, layer, mask in pixels.layer_strips(pieces, bounds, request.colours, request.native):
            self._send("strip", layer, mask, box=strip.shifted(*origin))
        self._send("rendered", box=bounds.shifted(*origin), engine_seconds=self._engine_seconds)

    def _read_selection(self, request: Request) -> np.ndarray:
        frame = request.frame
        box = Box(*request.selection).clipped(frame).relative_to(frame)
        mask = self._read("selection", frame, [box], BYTE, 1)[..., 0]
        if not mask[box.slices].any():
            raise FillError("The selection misses this layer. Choose the photo's layer, or turn on Sample merged.")
        if box.area == frame.area and mask.all():
            raise FillError("Everything is selected, which leaves nothing to copy from. Select only what should go.")
        if mask[box.slices].max() == 1:  # The engine would take this faintest of feathers for a mask of 0 and 1.
            return mask / np.float32(255)
        return mask

    def _read_area(self, request: Request) -> np.ndarray | None:
        if request.area is None:
            return None
        frame = request.frame
        box = Box(*request.area).clipped(frame).relative_to(frame)
        source = np.zeros((frame.height, frame.width), bool)
        source[box.slices] = pixels.painted(self._read("area", frame, [box], BYTE, 2)[box.slices])
        if not source.any():
            raise FillError("The sampling area is empty. Paint it white where patches may be copied from.")
        return source

    def _read_rough(self, request: Request, boxes: list[Box], photo: np.ndarray, mask: np.ndarray) -> np.ndarray:
        rough = self._read_picture("rough", request, boxes, request.colours + 1)
        if not any(rough[box.slices][..., -1][mask[box.slices] > 0].any() for box in boxes):
            raise FillError("The rough fill is empty inside the selection. Paint over the object there, or use none.")
        coarse = np.zeros((*photo.shape[:2], request.colours), photo.dtype)
        for box in boxes:
            coarse[box.slices] = pixels.laid_over(rough[box.slices], photo[box.slices])
        return coarse

    def _read_picture(self, name: str, request: Request, boxes: list[Box], channels: int) -> np.ndarray:
        return self._read(name, request.frame, boxes, request.native, channels)

    def _read(self, name: str, frame: Box, boxes: list[Box], native: np.dtype, channels: int) -> np.ndarray:
        """A frame of zeros, which cost no memory, with these boxes of it fetched from GIMP."""
        picture = np.zeros((frame.height, frame.width, channels), pixels.engine_type(native))
        if boxes := [box for box in boxes if box.area]:
            on_canvas = [box.shifted(frame.x, frame.y) for box in boxes]
            self._send("read", name=name, boxes=on_canvas, bounds=reduce(Box.union, on_canvas))
        for box in boxes:
            missing = picture[box.slices]
            while len(missing):
                strip = np.frombuffer(self._receive(), native).reshape(-1, box.width, channels)
                missing[: len(strip)] = pixels.converted(strip, picture.dtype)
                missing = missing[len(strip) :]
        return picture

    @contextmanager
    def _working(self) -> Iterator[None]:
        started = time.perf_counter()
        self._computing = True
        try:
            yield
        finally:
            self._computing = False
            self._engine_seconds += time.perf_counter() - started

    def _progress(self, stage: str, fraction: float) -> None:
        last_stage, last_time = self._reported
        if stage != last_stage or time.monotonic() - last_time > PROGRESS_INTERVAL:
            self._reported = stage, time.monotonic()
            self._send("progress", stage=stage, fraction=float(fraction))

    def _send(self, event: str, *arrays: np.ndarray, **fields: object) -> None:
        try:
            self._connection.send_bytes(json.dumps({"event": event, **fields}).encode())
            for array in arrays:
                self._connection.send_bytes(array.tobytes())
        except OSError as error:
            raise Cancelled from error

    def _receive(self) -> bytes:
        try:
            return self._connection.recv_bytes()
        except (EOFError, OSError) as error:
            raise Cancelled from error


def _downloads(request: Request) -> list[tuple[str, int]]:
    """The title and size of each network that this fill may fetch."""
    models, guides = request.options["models"], request.options["guides"]
    if request.options["offline"] or models == "builtin":
        return []
    used = {
        "lama": not request.rough,
        "depth": guides == "auto" or "depth" in guides,
        "dinov2": guides == "auto" or "segmentation" in guides,
    }
    return [
        (status.model.title, status.bytes_to_download)
        for status in statuses()
        if used[status.model.name] and not status.path and (models == "required" or not status.download_problem)
    ]
