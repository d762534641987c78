import contextlib
import multiprocessing
import os
import random
import sys
import threading
import time
from dataclasses import replace

import pytest
from stand_ins import Hub, pin

from guided_fill.errors import ModelError
from guided_fill.models import MODELS, Networks, statuses, store
from guided_fill.models import download as downloading
from guided_fill.progress import silent

CONTENT = random.Random(0).randbytes(500_000)


@pytest.fixture
def hub(monkeypatch):
    pin(monkeypatch, "lama", CONTENT)
    with contextlib.ExitStack() as servers:

        def start(*script):
            server = servers.enter_context(Hub(CONTENT, *script))
            monkeypatch.setenv("HF_ENDPOINT", server.url + "/")
            return server

        yield start


def fetch(progress=silent, insist=True):
    return store.path_of(downloading.download(MODELS["lama"], progress, insist)).read_bytes()


def test_a_download_states_its_size_and_is_named_only_when_whole(hub, model_folder):
    server, reports = hub(), []
    assert fetch(lambda *report: reports.append((*report, (model_folder / "lama0.onnx").exists()))) == CONTENT
    stages, fractions, named = zip(*reports, strict=True)
    assert set(stages) == {"downloading LaMa (0 MB)"}
    assert list(fractions) == sorted(fractions) and (fractions[0], fractions[-1]) == (0, 1)
    assert not any(named)
    assert server.requests == [("/lama/0", 0)]


def test_a_cut_download_resumes_through_the_redirect(hub):
    redirect = (302, {"Location": "/signed"})
    server = hub(redirect, "cut", redirect, "serve")
    assert fetch() == CONTENT
    assert [path for path, _ in server.requests] == ["/lama/0", "/signed"] * 2
    assert 0 < server.requests[-1][1] <= 200_000


@pytest.mark.parametrize("script", [["cut"], ["cut", "ignore range"], [(503, {"Retry-After": 0}), "serve"]])
def test_a_flaky_server_still_delivers(hub, script):
    hub(*script)
    assert fetch() == CONTENT


@pytest.mark.parametrize("header", [{"RateLimit": '"resolvers";r=0;t=7'}, {"Retry-After": 7}])
def test_a_rate_limit_is_waited_out(hub, monkeypatch, header):
    hub((429, header), "serve")
    monkeypatch.setattr(time, "sleep", (waits := []).append)
    assert fetch() == CONTENT
    assert sum(waits) == 7


@pytest.mark.parametrize(
    ("behaviour", "cause", "requests"),
    [
        ((403, {}), "HTTP 403", 1),
        ((429, {"Retry-After": 3600}), "HTTP 429", 1),
        ((429, {"Retry-After": 0}), "HTTP 429", 3),
        ("wrong", "sha256", 1),
        ("too long", "sha256", 1),
        ("cut, ignore range", "incomplete", 4),
        ((200, {}, b"<html>Sign in to this network</html>"), "incomplete", 4),
    ],
)
def test_a_failure_names_its_cause_and_leaves_no_weights(hub, behaviour, cause, requests):
    server = hub(behaviour)
    with pytest.raises(ModelError, match=cause):
        fetch()
    assert len(server.requests) == requests
    assert statuses()[0].path is None and cause in statuses()[0].download_problem


def test_bad_bytes_from_an_earlier_run_cost_only_a_fresh_start(hub, model_folder):
    server = hub()
    (model_folder / "lama0.onnx.part").write_bytes(bytes(1000))
    assert fetch() == CONTENT
    assert [start for _, start in server.requests] == [1000, 0]


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_is_named_and_its_space_given_back(hub, model_folder):
    hub()
    (model_folder / "lama0.onnx.part").symlink_to("/dev/full")
    with pytest.raises(ModelError, match="No space left"):
        fetch()
    assert not list(model_folder.glob("lama0*"))


def test_a_folder_that_cannot_be_made_is_named(hub, monkeypatch, tmp_path):
    hub()
    (tmp_path / "file").touch()
    monkeypatch.setenv("GUIDED_FILL_MODELS", str(tmp_path / "file" / "models"))
    with pytest.raises(ModelError, match=r"model folder .* cannot be written"):
        fetch()


def test_the_second_source_serves_when_the_first_refuses(hub, monkeypatch):
    server = hub((404, {}), "serve")
    pin(monkeypatch, "lama", b"first", CONTENT)
    assert fetch() == CONTENT
    assert [path for path, _ in server.requests] == ["/lama/0", "/lama/1"]


def test_with_a_mirror_no_other_host_is_called(hub, monkeypatch):
    elsewhere, _ = hub(), hub((404, {}))
    sources = pin(monkeypatch, "lama", b"first", CONTENT).sources
    sources[1] = replace(sources[1], url=elsewhere.url)
    with pytest.raises(ModelError, match="404"):
        fetch()
    assert not elsewhere.requests


def test_a_proxy_is_used(hub, monkeypatch):
    proxy, origin = hub(), hub((500, {}))
    monkeypatch.setenv("http_proxy", proxy.url)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    assert fetch() == CONTENT
    assert proxy.requests == [(f"{origin.url}/lama/0", 0)]


def test_a_failure_is_remembered_until_it_is_old_or_the_user_insists(hub, monkeypatch):
    server = hub((403, {}))
    for insist, requests in [(False, 1), (False, 1), (True, 2)]:
        with pytest.raises(ModelError, match="403"):
            fetch(insist=insist)
        assert len(server.requests) == requests
    server.script = ["serve"]
    monkeypatch.setattr(downloading, "RETRY_AFTER", 0)
    assert fetch(insist=False) == CONTENT


@pytest.mark.skipif(sys.platform != "linux", reason="the racers inherit the pinned manifest by forking")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_racing_processes_download_once(hub):
    server = hub("stall")
    racers = [multiprocessing.get_context("fork").Process(target=fetch) for _ in range(3)]
    for racer in racers:
        racer.start()
    time.sleep(0.3)
    server.released.set()
    for racer in racers:
        racer.join(30)
    assert [racer.exitcode for racer in racers] == [0, 0, 0]
    assert fetch() == CONTENT and len(server.requests) == 1


def test_offline_opens_no_connection(hub):
    server, networks = hub(), Networks("auto", offline=True)
    assert networks.run("lama") is None
    assert "offline" in networks.why_not("lama") and not server.requests


def test_a_silent_server_still_gives_reports_and_can_be_cancelled(hub):
    server, threads = hub("stall"), []

    def impatient(stage, fraction):
        threads.append(threading.current_thread())
        if len(threads) == 3:
            raise TimeoutError

    with pytest.raises(TimeoutError):
        Networks("auto", False, impatient).run("lama")
    assert set(threads) == {threading.current_thread()}
    server.released.set()
    assert fetch(insist=False) == CONTENT  # cancelling is no failure to remember
