"""The tutorial and the README, followed word for word."""

import re
import shutil
from pathlib import Path

import pytest

from page_steps import follow

ROOT = Path(__file__).resolve().parent.parent
TUTORIAL = re.findall(r"tutorial/\w+\.md", (ROOT / "mkdocs.yml").read_text(encoding="utf-8"))
WALL_TIME = re.compile(r"\b(in|after) [\d.e-]+ s(?=:|, after| of set-up)")


def lines(text):
    return [WALL_TIME.sub("", line).rstrip() for line in text.splitlines() if line.strip() != "..."]


def check(page, folder):
    """Each line that the page shows must be printed, in order. Progress may come between."""
    steps = list(follow(page.read_text(encoding="utf-8"), folder))
    assert any(step.shown for step in steps), page.name
    for step in steps:
        printed = iter(lines(step.printed))
        for line in lines(step.shown or ""):
            assert line in printed, f"{page.name}: {step.command} printed\n{step.printed}"


@pytest.fixture
def folder(configs, tmp_path):
    shutil.copytree(configs / "kundur", tmp_path / "configs" / "kundur")
    return tmp_path


@pytest.mark.slow
def test_the_tutorial_runs_as_printed(folder):
    assert len(TUTORIAL) == len(list(ROOT.glob("docs/tutorial/*.md")))
    pages = [ROOT / "docs" / name for name in TUTORIAL]
    for page in pages:
        check(page, folder)
    files = "\n".join(
        each.read_text("utf-8") for each in [*folder.glob("*.toml"), *folder.glob("*.py")]
    )
    for page in pages:
        for quoted in re.findall(r"```(?:toml|python)\n(.*?)```", page.read_text("utf-8"), re.S):
            assert quoted in files, page.name


@pytest.mark.slow
def test_the_readme_runs_as_printed(folder):
    check(ROOT / "README.md", folder)
