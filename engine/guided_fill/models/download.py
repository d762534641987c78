"""Fetching weights: resumable, checked against the pinned hash, and safe when processes race."""

import os
import re
import time
from pathlib import Path
from urllib.parse import urlsplit

import filelock
import requests

from guided_fill.errors import ModelError
from guided_fill.models import store
from guided_fill.models.manifest import Model, Source, megabytes
from guided_fill.progress import Progress

HUB = "https://huggingface.co"
TIMEOUTS = (5, 30)  # seconds to connect, and between bytes
FRUITLESS_TRIES = 3
LONGEST_WAIT = 30  # seconds; a server that asks for more counts as refusing
RETRY_AFTER = 6 * 3600  # seconds for which a failed download is not tried again unasked


def download(model: Model, progress: Progress, insist: bool) -> Source:
    """Fetch the first of the model's sources that can be had. Unless `insist`, a recent failure stands."""
    mirror = os.environ.get("HF_ENDPOINT", "").rstrip("/")
    try:
        store.model_folder().mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(store.model_folder() / f"{model.name}.lock"):
            if source := store.installed(model):  # another process was quicker
                return source
            failure = store.recall(model.name, "failure")
            if failure and not insist and 0 <= time.time() - failure["time"] < RETRY_AFTER:
                raise ModelError(f"{failure['reason']}; `guided-fill models download` tries again")
            return _try_each_source(model, mirror, progress)
    except OSError as error:
        raise ModelError(f"the model folder {store.model_folder()} cannot be written ({error.strerror})") from error


def _try_each_source(model: Model, mirror: str, progress: Progress) -> Source:
    problems = []
    for source in model.sources:
        if mirror and not source.url.startswith(HUB):  # whoever names a mirror expects no other host to be called
            continue
        url = source.url.replace(HUB, mirror or HUB)
        try:
            _fetch(source, url, f"downloading {model.title} ({megabytes(source.size)})", progress)
        except ModelError as error:
            problems.append(f"{urlsplit(url).hostname}: {error}")
        else:
            store.remember(model.name, "failure", None)
            return source
    reason = f"the download failed ({'; '.join(dict.fromkeys(problems))})"
    store.remember(model.name, "failure", {"time": time.time(), "reason": reason})
    raise ModelError(reason)


def _fetch(source: Source, url: str, stage: str, progress: Progress) -> None:
    part = store.model_folder() / f"{source.file}.part"
    # Bytes left by an earlier run may be the bad ones, so they earn one fresh start.
    for _ in range(2 if part.exists() else 1):
        try:
            _complete(part, source.size, url, stage, progress)
        except requests.RequestException as error:  # its text may hold a proxy's password or a signed address
            raise ModelError(f"no usable connection, {type(error).__name__}") from error
        except OSError as error:
            part.unlink(missing_ok=True)  # give a full disk its space back
            raise ModelError(f"cannot save in {part.parent}, {error.strerror}") from error
        if store.sha256_of(part) == source.sha256:
            part.replace(store.path_of(source))
            store.mark_verified(source)
            return
        part.unlink()
    raise ModelError("the bytes received do not have the pinned sha256")


def _complete(part: Path, size: int, url: str, stage: str, progress: Progress) -> None:
    """Ask for the rest of the file for as long as asking brings more of it."""
    part.touch()
    most, fruitless = part.stat().st_size, 0
    while (have := part.stat().st_size) < size:
        progress(stage, have / size)
        headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={have}-"} if have else {})
        with requests.get(url, headers=headers, stream=True, timeout=TIMEOUTS) as response:
            if response.status_code in (200, 206):
                _receive(response, part, size, stage, progress)
                problem, wait = "the file keeps arriving incomplete", 0
            else:
                problem, wait = f"HTTP {response.status_code} {response.reason}", _seconds_to_wait(response)
        fruitless = 0 if part.stat().st_size > most else fruitless + 1
        most = max(most, part.stat().st_size)
        if fruitless == FRUITLESS_TRIES or wait > LONGEST_WAIT:
            raise ModelError(problem)
        time.sleep(wait)


def _receive(response: requests.Response, part: Path, size: int, stage: str, progress: Progress) -> None:
    with part.open("ab" if response.status_code == 206 else "wb") as file:  # 200: the range was ignored
        try:
            for chunk in response.iter_content(1 << 16):
                file.write(chunk)
                progress(stage, min(file.tell() / size, 1.0))
                if file.tell() > size:
                    break
        except requests.RequestException:
            pass  # a cut connection: the caller resumes from what arrived
        file.flush()
        os.fsync(file.fileno())


def _seconds_to_wait(response: requests.Response) -> int:
    if response.status_code != 429 and response.status_code < 500:
        return LONGEST_WAIT + 1  # asking again would change nothing
    stated = re.search(r"\bt=(\d+)", response.headers.get("RateLimit", ""))
    stated = stated or re.fullmatch(r"(\d+)", response.headers.get("Retry-After", ""))
    return int(stated[1]) if stated else 1
