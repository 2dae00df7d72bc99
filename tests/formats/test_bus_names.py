import pytest

from raw_cases import SECTIONS, Case, write_case
from rawx_case import rawx_text

MATPOWER = """mpc.baseMVA = 100;
mpc.bus = [1 3 0 0 0 0 1 1 0 230; 2 1 0 0 0 0 1 1 0 230];
mpc.gen = [1 0 0 9 -9 1 100 1 9 0];
mpc.branch = [1 2 0 0.1 0 0 0 0 0 0 1];
mpc.gentype = { 'ST' };
"""


@pytest.mark.parametrize("version", SECTIONS)
def test_raw_files_of_every_version(tmp_path, version):
    line = "{0},{2},0,0,0,0,1,1,0,{1},230" if version == 23 else "{0},{1},230,{2}"
    line = "{0},{1},230,{2},0,0,1,1,1,0" if version == 26 else line
    buses = line.format(1, "'O'NEILL / 2 '", 3) + "\n" + line.format(2, "'  '", 1)
    assert write_case(tmp_path, version, buses=buses).grid.buses.label == ["O'NEILL / 2", ""]


def test_a_rawx_file_and_its_star_point(tmp_path):
    (tmp_path / "case.rawx").write_text(rawx_text())
    buses = Case(tmp_path / "case.rawx").grid.buses
    assert [bool(label) for label in buses.label] == (buses.number > 0).tolist()


@pytest.mark.parametrize(
    ("names", "labels", "is_warned"),
    [
        ("", ["", ""], False),
        (
            "mpc.bus_name = {\n'A } 50%; ''B''  '; % 'no'\n\"Ré'\";\n};",
            ["A } 50%; 'B'", "Ré'"],
            False,
        ),
        ("mpc.bus_name = { 'A' };", ["", ""], True),
    ],
)
def test_a_matpower_file(tmp_path, names, labels, is_warned):
    (tmp_path / "case.m").write_text(MATPOWER + names, encoding="utf-8")
    case = Case(tmp_path / "case.m")
    assert case.grid.buses.label == labels
    assert any("bus_name" in warning for warning in case.warnings) == is_warned
