"""The guide's commands and scripts run, and show what it says."""

import re
import shlex

import pytest

import gridoxide


def test_the_guide(configs, python, tmp_path):
    page = (configs.parent / "docs" / "guides" / "fmi3.md").read_text("utf-8")
    (tmp_path / "configs").symlink_to(configs)
    for command in re.search(r"```sh\n(.*?)```", page, re.S)[1].splitlines():
        done = python("-m", *shlex.split(command), cwd=tmp_path)
        assert done.returncode == 0, done.stdout + done.stderr
    done = python("-c", "\n".join(re.findall(r"```python\n(.*?)```", page, re.S)), cwd=tmp_path)

    assert done.returncode == 0, done.stderr
    (action,) = gridoxide.run(configs / "kundur" / "fmi3.toml").summary["relay_actions"]
    printed = float(re.search(r"The relay acts at (\S+) s", done.stdout)[1])
    assert printed == pytest.approx(action["fired_at"], abs=1e-6)
    assert f"The relay acts at {printed} s" in page
