import re

from gridoxide.study import load_study


def test_every_example_loads_and_is_listed(configs):
    studies = {path.relative_to(configs).as_posix() for path in configs.glob("*/*.toml")}
    listed = re.findall(r"^\| `(\w+/\w+\.toml)`", (configs / "README.md").read_text("utf-8"), re.M)
    assert studies == set(listed)
    for name in studies:
        # The FMUs of blocks must first be built, as their own tests do.
        assert (
            load_study(configs / name, {"block": []}).grid.network.resolve().is_relative_to(configs)
        )


def test_the_two_wscc_networks_differ_only_in_title_and_source_reactance(configs):
    detailed, classical = (
        (configs / "wscc9" / name).read_text().splitlines()[3:]
        for name in ("case.raw", "classical.raw")
    )
    differing_fields = [
        index
        for ours, theirs in zip(detailed, classical, strict=True)
        for index, (a, b) in enumerate(zip(ours.split(","), theirs.split(","), strict=True))
        if a != b
    ]
    zx_field = 10
    assert differing_fields == [zx_field] * 3


def test_the_example_on_the_docs_page_loads(configs, write):
    page = (configs.parent / "docs" / "reference/study-file.md").read_text("utf-8")
    study = load_study(write(re.search(r"```toml\n(.*?)```", page, re.S)[1]))
    assert (len(study.events), len(study.relays)) == (2, 1)
