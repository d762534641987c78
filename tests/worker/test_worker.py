import json
import os
import signal
import stat
import subprocess
import sys
from contextlib import closing
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client
from pathlib import Path

import numpy as np
import pytest
from canvases import HOLE, PHOTO, disc, headless, landscape, photo_with
from guided_fill_gimp import Failure
from guided_fill_gimp.job import Job
from remote import cpu_seconds, wait_for, wait_until_quiet

from installer import engines


def start_job(engine, photo=PHOTO, mask=HOLE, reads=None, **options):
    canvas, (rows, columns) = [0, 0, *mask.shape[::-1]], np.nonzero(mask)
    selection = [int(value) for value in (columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1)]
    request = {"canvas": canvas, "photo": canvas, "selection": selection, "area": None, "rough": False}
    request |= {"component": "u8", "colours": 3, "alpha": False, "thumbnail_size": None}
    request["options"] = {"guides": ["structure"], "grow": None, "models": "builtin", "offline": True} | options

    def read(name, boxes, bounds):
        for x, y, width, height in boxes:
            if reads is not None:
                reads.append(width * height)
            yield {"selection": mask, "photo": photo}[name][y : y + height, x : x + width].tobytes()

    return Job(engine, request, read)


def advance(job, until=lambda: False):
    while not until() and job.step():
        pass
    return job


def outcome(job, photo=PHOTO):
    """The photo under the job's layer. The masks here have no feather."""
    filled = photo.copy()
    with closing(advance(job)):
        for (x, y, width, height), pixels, mask in job.renders[0].strips:
            shows = np.frombuffer(mask, np.uint8).reshape(height, width) == 255
            layer = np.frombuffer(pixels, np.uint8).reshape(height, width, 4)
            filled[y : y + height, x : x + width][shows] = layer[shows][:, :3]
    return filled


def fills_rightly(job):
    return np.array_equal(outcome(job), headless(PHOTO).image)


def card(engine):
    return json.loads(engine.contact.read_text())


def start_worker(engine, *arguments, prelude=""):
    program = f"{prelude}\nimport guided_fill.worker.__main__"
    command = [sys.executable, "-c", program, engine.contact, *arguments]
    worker = subprocess.Popen(command, env=os.environ | engine.environment)
    wait_for(engine.contact.exists, "the worker")
    return worker


def open_files(pid):
    return {os.readlink(descriptor) for descriptor in Path(f"/proc/{pid}/fd").iterdir()}


def large_case(radius):
    photo = np.tile((landscape(600, 500) * 255).astype(np.uint8), (4, 5, 1))
    return photo, (np.hypot(*np.ogrid[-1000:1000, -1200:1800]) < radius) * np.uint8(255)


def test_one_worker_serves_fill_after_fill_and_a_refusal(engine):
    assert fills_rightly(start_job(engine))
    first = card(engine)
    with pytest.raises(Failure, match="Select only what should go"):
        advance(start_job(engine, mask=np.full_like(HOLE, 255)))
    assert fills_rightly(start_job(engine))
    assert card(engine) == first


def test_only_the_pixels_near_the_hole_cross(engine):
    (photo, mask), reads = large_case(radius=40), []
    assert np.array_equal(outcome(start_job(engine, photo, mask, reads), photo), headless(photo, mask).image)
    assert sum(reads) < mask.size / 10


def test_only_its_own_user_reaches_it_and_it_opens_no_port(engine):
    job = advance(start_job(engine))
    address, pid = card(engine)["address"], card(engine)["pid"]
    assert stat.S_IMODE(engine.contact.stat().st_mode) == 0o600
    assert stat.S_IMODE(Path(address).parent.stat().st_mode) == 0o700

    sockets = {name for name in open_files(pid) if name.startswith("socket:")}
    local = {f"socket:[{line.split()[6]}]" for line in Path("/proc/net/unix").read_text().splitlines()}
    assert sockets and sockets <= local

    with pytest.raises(AuthenticationError):
        Client(address, authkey=b"not the key")
    assert fills_rightly(job)


def test_it_leaves_when_idle_but_not_under_an_open_dialog(engine):
    worker = start_worker(engine, "--idle", "1")
    job = advance(start_job(engine))
    assert card(engine)["pid"] == worker.pid
    with pytest.raises(subprocess.TimeoutExpired):
        worker.wait(1.5)
    job.close()
    assert worker.wait(60) == 0
    assert [path.name for path in Path(engine.folder).parent.rglob("*")] == ["engine"]


def test_an_upgrade_replaces_it_once_its_fill_is_done(engine):
    job = advance(start_job(engine, guides="auto"))
    old = card(engine)["pid"]
    engines.remove([Path(engine.folder)])
    job.wanted = [5]
    assert np.array_equal(outcome(job), headless(PHOTO, guides="auto").candidates[5].render())
    wait_for(lambda: cpu_seconds(old) is None, "the old worker to leave", 60)


def test_a_kill_leaves_no_photo_on_disk_and_the_next_fill_works(engine):
    job = advance(start_job(engine, guides="auto"))
    pid = card(engine)["pid"]
    assert {name for name in open_files(pid) if os.path.isfile(name) or "(deleted)" in name} == {str(engine.log)}
    assert "Max core file size 0 0 " in " ".join(Path(f"/proc/{pid}/limits").read_text().split())

    os.kill(pid, signal.SIGKILL)
    job.wanted = [1]
    with pytest.raises(Failure, match="The engine stopped"):
        advance(job)
    left = {path for path in Path(engine.folder).parent.rglob("*") if path.is_file()}
    assert left == {engine.contact, engine.log} and not engine.log.read_bytes()
    assert fills_rightly(start_job(engine))


def test_cancel_drops_the_rest_of_the_work(engine):
    photo, mask = large_case(radius=600)
    assert fills_rightly(start_job(engine))
    pid = card(engine)["pid"]
    start = cpu_seconds(pid)
    advance(start_job(engine, photo, mask, guides="auto")).close()
    whole = cpu_seconds(pid) - start

    job = start_job(engine, photo, mask, guides="auto")
    advance(job, until=lambda: job.status[0] not in ("Starting the engine", "Reading the photo"))
    start = cpu_seconds(pid)
    job.close()
    wait_until_quiet(pid)
    assert (cpu_seconds(pid) or start) - start < whole / 2
    assert fills_rightly(start_job(engine))


ENDLESS_NETWORK = """
import guided_fill

def fill(*pictures, progress, **options):
    progress("loading", 0)
    while True:
        pass

guided_fill.fill = fill
"""


def test_it_leaves_when_cancelled_work_cannot_be_stopped(engine):
    worker = start_worker(engine, prelude=ENDLESS_NETWORK)
    try:
        job = start_job(engine)
        advance(job, until=lambda: job.status[0] == "Loading")
        with pytest.raises(subprocess.TimeoutExpired):
            worker.wait(1.5)
        job.close()
        assert worker.wait(60) == 0
    finally:
        worker.kill()


def test_two_images_at_once_from_a_cold_start_and_then_warm(engine):
    other_mask = disc(60, 70, 30)
    other = photo_with(other_mask)[..., ::-1]
    for _ in range(2):
        jobs = start_job(engine, guides="auto"), start_job(engine, other, other_mask, guides="auto")
        while sum(job.step() for job in jobs):
            pass
        assert np.array_equal(outcome(jobs[0]), headless(PHOTO, guides="auto").image)
        assert np.array_equal(outcome(jobs[1], other), headless(other, other_mask, guides="auto").image)
