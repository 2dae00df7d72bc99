import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", *ROOT.glob("docs/**/*.md"), *ROOT.glob("configs/**/*.md")]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.slow
def test_the_model_pages_are_up_to_date():
    pages = runpy.run_path(str(ROOT / "docs" / "generate.py"))["model_pages"]()
    assert set(pages) == set(ROOT.glob("docs/models/*.md"))
    for path, text in pages.items():
        assert path.read_text(encoding="utf-8") == text, "run `make docs`"


def test_the_tables_of_signals_are_up_to_date():
    page = runpy.run_path(str(ROOT / "docs" / "generate.py"))["signals_page"]()
    assert (ROOT / "docs/reference/signals.md").read_text("utf-8") == page, "run `make docs`"
    assert page.count("| Element | Attribute |") == 10


def test_every_link_leads_somewhere():
    for page in PAGES:
        for link in re.findall(r"\]\((?!http)([^)\s]+)\)", page.read_text(encoding="utf-8")):
            file, _, anchor = link.partition("#")
            target = page.parent / file if file else page
            assert target.exists(), (page.name, link)
            assert not anchor or anchor in anchors(target), (page.name, link)


def test_the_tutorial_shows_the_model_that_runs(configs):
    source = (configs / "own_model" / "lagged_droop.py").read_text()
    assert source in (ROOT / "docs" / "guides/writing-a-model.md").read_text(encoding="utf-8")
    page = (ROOT / "docs" / "guides/writing-a-device.md").read_text(encoding="utf-8")
    _, *classes = (configs / "own_model" / "devices.py").read_text().split("\n\n\n")
    assert re.findall(r"```python\n(.*?)\n```", page, re.S) == sorted(
        (each.strip() for each in classes), key=page.find
    )
