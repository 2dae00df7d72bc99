import re

import pytest


@pytest.mark.slow
def test_the_guide_s_examples_run(configs, tmp_path, monkeypatch):
    page = (configs.parent / "docs" / "guides" / "python.md").read_text("utf-8")
    (tmp_path / "configs").symlink_to(configs)
    monkeypatch.chdir(tmp_path)
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.S)), names := {})
    flow = names["flow"]
    tables = flow.buses, flow.branches, flow.units, flow.loads, flow.shunts
    assert all(f"`{column}`" in page for table in tables for column in table)
    assert (tmp_path / "fault.png").is_file()
