import cmath
import math

import pytest
from pytest import approx

from gridoxide.errors import InputError
from raw_cases import Case

TEXT = """function mpc = small
% mpc.baseMVA = 1;
mpc.version = '2';
mpc.baseMVA = 100;
mpc.bus = [
    1 3 0  0  0 0  1 1 0 230 1 1.1 0.9;  % it's the swing ];
    7 1 90 30 2 19 2 1 0 115 1 1.1 0.9;
];
mpc.gen = [
    1 80 0  Inf -Inf 1.04 250 1 200 0;
    1 45 0  30  -30  1.04 100 1 180 0;
    7 0  0  45  -20  1    0   0 0   0;
    7 72 54 45  -20  1    10  0 9999 0;
];
mpc.branch = [
    1 7 0 0.1 0.2 0 0 0 0    0  1;
    7 1 0 0.2 0.4 0 0 0 1.25 30 0;
    1 7 0 0   0   0 0 0 0    0  0;
];
mpc.dcline = [ 1 7 1 10 9 -3 -4 1 1 ];
mpc.bus_name = { 'A } 50%'; 'B' };
"""


def read(folder, text):
    path = folder / "small.m"
    path.write_bytes(text.encode())
    return Case(path)


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        TEXT.replace("\n", "\r\n"),
        TEXT.replace("90 30 2 19", "90,30,2, 19"),
        TEXT.replace("90 30", "90 ... more\n 30"),
        TEXT.replace("200 0;\n", "200 0; "),
        TEXT.replace(";\n", "\n"),
        TEXT + "%{\nmpc.baseMVA = 1;\n%}\nend",
        TEXT + "%{\n%{\n%}\nmpc.baseMVA = 1;\n%}\n",
    ],
)
def test_a_case_in_its_ordinary_spellings(tmp_path, text):
    case = read(tmp_path, text)
    grid = case.grid
    assert grid.buses.name == ["bus_1", "bus_7"]
    assert grid.buses.shunt == approx([0, 0.02 + 0.19j])
    assert grid.loads.name == ["load_7_1", "load_1_dc_1", "load_7_dc_1"]
    assert grid.loads.power == approx([0.9 + 0.3j, 0.1 + 0.03j, -0.09 + 0.04j])
    assert grid.units.name == ["gen_1_1", "gen_1_2", "gen_7_1", "gen_7_2"]
    assert grid.units.in_service.tolist() == [True, True, False, False]
    assert grid.branches.name == ["branch_1_7_1", "branch_7_1_2", "branch_1_7_3"]
    assert grid.branches.tie.tolist() == [False, False, True]
    # The branch matrix of MATPOWER's manual
    series, tap = 1 / 0.2j, cmath.rect(1.25, math.radians(30))
    assert case.two_port(1) == approx(
        [(series + 0.2j) / 1.25**2, -series / tap.conjugate(), -series / tap, series + 0.2j]
    )
    assert case.solve().voltage[0] == approx(1.04)


def test_units_get_a_rating_where_mbase_is_none(tmp_path):
    case = read(tmp_path, TEXT)
    assert case.grid.units.base_mva == approx([250, 200, 50, 100])
    assert case.warning("MBASE").endswith(": gen_1_2, gen_7_1, gen_7_2.")


def test_the_frequency_is_given_or_reported(tmp_path):
    assert "60 Hz" in read(tmp_path, TEXT).warning("no frequency")
    assert read(tmp_path, TEXT + "mpc.frequency = 50;").grid.frequency == 50


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TEXT + "mpc.bus(:, 3) = mpc.bus(:, 3) / 1e3;", "line 22: .* code cannot be run"),
        (TEXT.replace("0.9;\n];", "0.9;\n] * 2;"), "line 5: .* code cannot be run"),
        (TEXT.replace("= 100", "= 50/3"), "line 4: mpc.baseMVA is '50/3'"),
        (TEXT.replace("115", "200/sqrt(3)"), "line 7: .* is not a plain number"),
        (TEXT.replace("90", "NaN"), "line 7: 'nan' is not a plain number"),
        (TEXT.replace("90 30", "90,5 30"), "line 7: .* has 14 columns, not 13"),
        (TEXT.replace("7 1 90", "1 1 90"), "line 7: BUS_I .* used only once"),
        (TEXT.replace("7 1 90", "7 5 90"), "line 7: BUS_TYPE"),
        (TEXT.replace("7 72", "8 72"), "line 13: GEN_BUS in mpc.gen is 8"),
        (TEXT.replace("1.25", "-1"), "line 17: TAP"),
        (TEXT[: TEXT.index("1.25")], "line 15: .* never closed"),
        (TEXT[: TEXT.index("mpc.branch")], "has no mpc.branch"),
    ],
)
def test_bad_input_names_the_place_and_a_cure(tmp_path, text, message):
    with pytest.raises(InputError, match=rf"^small\.m {message}.*\.\n\w.*\.$"):
        read(tmp_path, text)


def test_what_matpower_does_not_use_is_not_checked(tmp_path):
    text = TEXT.replace("7 0  0  45  -20  1    0   0", "7 9  0  45  -20  0    0   1")
    case = read(tmp_path, text.replace("0.2 0 0 0 0 ", "0.2 NaN 0 0 0 ").replace("1.1 0.9", "x y"))
    assert case.solve().unit_power[2] == approx(0.09)


@pytest.mark.parametrize(
    "more", ["old.baseMVA = 50;", "return\nmpc.baseMVA = 50;", "function mpc = b\nmpc.baseMVA = 5;"]
)
def test_only_what_the_function_returns_is_read(tmp_path, more):
    assert read(tmp_path, TEXT + more).grid.base_mva == 100
