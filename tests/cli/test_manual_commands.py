import re
import shlex
from pathlib import Path

import pytest
from running import is_filled, run, save_scene

from guided_fill.cli.arguments import parser

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize("page", ["command-line.md", "models.md", "../README.md"])
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_scene(Path("photo.jpg"), Path("mask.png"))
    save_scene(Path("photos/a.jpg"), Path("masks/a.png"))
    lines = "".join(re.findall(r"```sh\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)).splitlines()
    assert lines
    for line in lines:
        program, *arguments = shlex.split(line)
        assert program == "guided-fill" and run(*arguments) == 0, line
        if "-o" in arguments:
            output = Path(arguments[arguments.index("-o") + 1])
            assert is_filled(next(output.glob("a.*")) if output.is_dir() else output), line


@pytest.mark.parametrize("command", ["fill", "batch"])
def test_every_option_is_in_the_manual(command, capsys):
    with pytest.raises(SystemExit):
        parser().parse_args([command, "--help"])
    options = set(re.findall(r"--[a-z-]+[a-z]", capsys.readouterr().out.split("\n\n")[0]))
    manual = (DOCS / "command-line.md").read_text("utf-8")
    assert len(options) > 10 and [option for option in options if f"`{option}" not in manual] == []
