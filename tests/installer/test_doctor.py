import json
import shutil
from types import SimpleNamespace

import pytest

import guided_fill
from guided_fill import doctor, machine
from guided_fill.cli import main as command
from guided_fill.errors import ModelError
from guided_fill.models import statuses
from installer import engines
from installer.main import main as install


@pytest.fixture
def profile(home, quick_build):
    assert install([]) == 0
    return home / ".config/GIMP/3.0"


@pytest.fixture
def examine(home, capsys):
    """Returns the exit status and the report."""

    def examine():
        capsys.readouterr()
        return command(["doctor"]), capsys.readouterr().out

    return examine


def test_a_good_install_has_no_fault_and_missing_weights_are_named(profile, examine):
    status, report = examine()
    assert status == 0
    assert "ok    Engine" in report and f"ok    Plug-in: {profile}" in report
    assert "note  LaMa: not downloaded" in report and "guided-fill models download" in report


def test_the_command_line_alone_is_no_fault(examine):
    status, report = examine()
    assert status == 0 and "Plug-in: not installed" in report


def break_python(profile):
    record = json.loads((profile / machine.ENGINES).read_text())
    record["native"]["python"] = "/bin/false"
    (profile / machine.ENGINES).write_text(json.dumps(record))


DAMAGE = {
    "is missing": lambda profile: profile.with_name("3.2").mkdir(),
    "is not executable": lambda profile: (profile / machine.PLUG_IN_SCRIPT).chmod(0o644),
    "does not know where its engine is": lambda profile: (profile / machine.ENGINES).write_text("{"),
    "has lost its engine": lambda profile: shutil.rmtree(*engines.existing()),
    "does not start": break_python,
}


@pytest.mark.parametrize("fault", DAMAGE)
def test_a_damaged_plug_in_is_named_and_the_fix_works(profile, examine, fault):
    DAMAGE[fault](profile)
    status, report = examine()
    assert status == 1 and fault in report and "install.py" in report
    assert install([]) == 0
    assert examine()[0] == 0


def test_an_engine_that_fills_nothing_is_a_fault(examine, monkeypatch):
    monkeypatch.setitem(vars(guided_fill), "fill", lambda photo, mask, **options: SimpleNamespace(image=photo))
    status, report = examine()
    assert status == 1 and "FAULT Engine" in report and "came out wrong" in report


@pytest.fixture
def with_lama(monkeypatch, tmp_path):
    """Call it with what LaMa's self-check does."""
    monkeypatch.setattr(doctor, "statuses", lambda: [statuses()[0]._replace(path=tmp_path)])
    return lambda check: monkeypatch.setattr(doctor, "self_check", check)


def test_a_network_that_fails_its_check_is_a_fault(examine, with_lama):
    def fail(name):
        raise ModelError("it failed its self-check")

    with_lama(fail)
    status, report = examine()
    assert status == 1 and "FAULT LaMa" in report and "guided-fill models remove lama" in report


@pytest.mark.parametrize(
    ("driver", "device", "verdict"),
    [("580.65", "cuda", "run on H100"), ("580.65", "cpu", "adds CUDA 13"), ("470.1", "cpu", "Update the driver")],
)
def test_it_says_whether_the_card_is_used(examine, with_lama, add_program, driver, device, verdict):
    add_program("nvidia-smi", f"H100, {driver}, 9.0")
    with_lama(lambda name: device)
    assert verdict in examine()[1]
