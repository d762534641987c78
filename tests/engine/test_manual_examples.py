import inspect
import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scenes import as_bytes, disc, noise

import guided_fill

CHECKOUT = Path(__file__).parents[2]


@pytest.mark.parametrize("page", ["README.md", "docs/api.md"])
def test_the_python_examples_remove_an_object(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    photo = as_bytes(120 + 15 * noise((160, 200), 1))
    photo[disc(photo.shape, 20)] = 255, 0, 0
    Image.fromarray(photo).save("photo.jpg", quality=95)
    Image.fromarray(disc(photo.shape, 24)).save("mask.png")
    exec("\n".join(re.findall(r"```python\n(.*?)```", (CHECKOUT / page).read_text("utf-8"), re.DOTALL)), {})
    assert np.ptp(np.asarray(Image.open("filled.png")), axis=2).max() < 20


def test_every_argument_is_in_the_manual():
    manual = (CHECKOUT / "docs/api.md").read_text("utf-8")
    assert [name for name in inspect.signature(guided_fill.fill).parameters if f"`{name}`" not in manual] == []


@pytest.mark.parametrize("page", [CHECKOUT / "README.md", *CHECKOUT.glob("docs/*.md")], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
