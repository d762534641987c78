import json
import os
import platform
import subprocess
import sys
from pathlib import Path

import pytest

from guided_fill import machine
from installer import CHECKOUT, engines, gimps
from installer.main import main

pytestmark = pytest.mark.usefixtures("quick_build")


def make_profile(home, version="3.0"):
    profile = home / ".config/GIMP" / version
    profile.mkdir(parents=True)
    return profile


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def installed_in(home):
    return sorted(str(script.parents[2].relative_to(home)) for script in home.rglob("guided-fill.py"))


def engines_of(profile):
    return json.loads((profile / machine.ENGINES).read_text())


def test_each_gimp_3_profile_gets_the_plug_in(home):
    profiles = [make_profile(home, version) for version in ("3.0", "3.2", "2.10", "3.0.bak")]
    (home / "snap/gimp/current/.config/GIMP/3.0").mkdir(parents=True)
    assert main([]) == 0
    assert installed_in(home) == [".config/GIMP/3.0", ".config/GIMP/3.2", "snap/gimp/current/.config/GIMP/3.0"]
    assert os.access(profiles[0] / machine.PLUG_IN_SCRIPT, os.X_OK)
    assert [Path(engines_of(profiles[1])["native"]["folder"])] == engines.existing()
    assert subprocess.run([home / ".local/bin/guided-fill", "--help"], capture_output=True).returncode == 0


@pytest.mark.parametrize(
    ("program", "version", "profile", "sandboxes"),
    [
        ("gimp", "3.2.6", ".config/GIMP/3.2", ["native"]),
        ("flatpak", "3.0.4", ".config/GIMP/3.0", ["native", "flatpak"]),
        ("snap", "3.0.4", "snap/gimp/current/.config/GIMP/3.0", ["native", "snap"]),
        ("snap", "3.2.6", ".config/GIMP/3.2", ["native", "snap"]),
        ("no-gimp", "", ".config/GIMP/3.0", ["native"]),
    ],
)
def test_a_gimp_that_was_never_started(home, add_program, program, version, profile, sandboxes):
    add_program(program, f"GNU Image Manipulation Program version {version}")
    assert main([]) == 0
    assert installed_in(home) == [profile]
    assert list(engines_of(home / profile)) == sandboxes


def test_a_chosen_profile_is_the_only_one_and_is_remembered(home, monkeypatch):
    make_profile(home)
    with monkeypatch.context() as patch:
        patch.setenv("GIMP3_DIRECTORY", "portable")
        assert main([]) == 0
    assert installed_in(home) == ["portable"]
    assert main([]) == 0
    assert [Path(engines_of(home / "portable")["native"]["folder"])] == engines.existing()
    assert main(["--uninstall"]) == 0
    assert installed_in(home) == []


@pytest.mark.parametrize(
    ("system", "parent"), [("win32", "Roaming/GIMP"), ("darwin", "Library/Application Support/GIMP")]
)
def test_profiles_on_other_systems(home, monkeypatch, system, parent):
    (home / parent / "3.2").mkdir(parents=True)
    make_profile(home)
    monkeypatch.setenv("APPDATA", str(home / "Roaming"))
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", system)
        found = gimps.profiles_for([])
    assert found == [home / parent / "3.2"]


@pytest.mark.parametrize("trace", ["program", "profile"])
def test_gimp_2_gets_an_explanation(home, add_program, capsys, trace):
    if trace == "program":
        add_program("gimp", "GNU Image Manipulation Program version 2.10.34")
    else:
        make_profile(home, "2.10")
    assert main([]) == 1
    assert "needs GIMP 3.0 or newer" in capsys.readouterr().err
    assert not contents(home)


def test_an_old_python_gets_an_explanation(home):
    as_old = "import runpy, sys; sys.version_info = (3, 9, 2); runpy.run_path(sys.argv.pop(), run_name='__main__')"
    run = subprocess.run([sys.executable, "-c", as_old, CHECKOUT / "install.py"], capture_output=True, text=True)
    assert run.returncode == 1 and "3.11 or newer" in run.stderr
    assert not contents(home)


def test_running_it_again_repairs_the_plug_in_and_replaces_the_engine(home):
    profile = make_profile(home)
    assert main([]) == 0
    (old,), script = engines.existing(), (profile / machine.PLUG_IN_SCRIPT).read_bytes()
    (profile / machine.PLUG_IN_SCRIPT).unlink()
    (profile / machine.PLUG_IN / "obsolete.py").touch()
    assert main([]) == 0
    (new,) = engines.existing()
    assert new != old and engines_of(profile)["native"]["folder"] == str(new)
    assert (home / ".local/bin/guided-fill").readlink().is_relative_to(new)
    assert (profile / machine.PLUG_IN_SCRIPT).read_bytes() == script
    assert not (profile / machine.PLUG_IN / "obsolete.py").exists()


def test_packages_that_cannot_be_had_leave_the_old_install(home, quick_build, monkeypatch, capfd):
    make_profile(home)
    assert main([]) == 0
    before = contents(home)
    quick_build()  # From here on, the real build.
    for name, value in {"NO_INDEX": "1", "FIND_LINKS": "", "CONFIG_FILE": os.devnull, "NO_CACHE_DIR": "1"}.items():
        monkeypatch.setenv(f"PIP_{name}", value)
    assert main([]) == 1
    assert "Installing packages failed" in capfd.readouterr().err
    assert contents(home) == before


def test_a_profile_that_cannot_be_written_leaves_the_others_as_they_were(home):
    make_profile(home)
    assert main([]) == 0
    (make_profile(home, "3.2") / "plug-ins").touch()
    before = contents(home)
    assert main([]) == 1
    assert contents(home) == before


def test_uninstall_removes_what_was_added_and_nothing_else(home, model_folder):
    profile = make_profile(home)
    theirs = [profile / "gimprc", profile / "plug-ins/other/other.py", home / ".local/share/guided-fill/notes.txt"]
    for path in (*theirs, model_folder / "dinov2-small.safetensors"):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("the user's")
    before = contents(home), contents(model_folder)
    assert main([]) == 0
    assert contents(home) != before[0] and contents(model_folder) != before[1]
    assert main(["--uninstall"]) == 0
    assert (contents(home), contents(model_folder)) == before
    assert not (home / ".local/bin/guided-fill").is_symlink()


def test_other_programs_of_the_same_name_are_left_alone(home, capsys):
    command, script = home / ".local/bin/guided-fill", make_profile(home) / machine.PLUG_IN_SCRIPT
    for path in (command, script):
        path.parent.mkdir(parents=True)
        path.write_text("another program")
    assert main([]) == 1
    assert "holds something else" in capsys.readouterr().err
    assert main(["--uninstall"]) == 0
    assert script.read_text() == "another program"

    script.unlink()
    assert main([]) == main(["--uninstall"]) == 0
    assert command.read_text() == "another program"


@pytest.mark.parametrize(
    ("listing", "runtime"),
    [
        ("NVIDIA H100, 580.65.06, 9.0", "onnxruntime-gpu[cuda,cudnn]>1.27.0"),
        ("NVIDIA GeForce GTX 1080, 580.65.06, 6.1", "onnxruntime-gpu[cuda,cudnn]>=1.21,<1.27"),
        ("NVIDIA GeForce RTX 3060, 535.183.01, 8.6", "onnxruntime-gpu[cuda,cudnn]>=1.21,<1.27"),
        ("NVIDIA GeForce GTX 780, 470.256.02, 3.5", "onnxruntime>=1.21"),
        ("No devices were found", "onnxruntime>=1.21"),
    ],
)
def test_the_one_onnxruntime_suits_the_card(add_program, monkeypatch, listing, runtime):
    monkeypatch.setattr(platform, "machine", lambda: "x86_64")
    add_program("nvidia-smi", listing)
    assert [line for line in engines.requirements(machine.nvidia_card()) if "onnxruntime" in line] == [runtime]
