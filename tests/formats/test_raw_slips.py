"""Quote marks in names, and slips in a RAW file's structure."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gridoxide.errors import InputError
from gridoxide.formats import tokens
from gridoxide.formats.raw.quotes import without_inner_quotes
from raw_cases import Case, raw_text, unit, write_case

WHOLE = {
    "buses": "1,'A',230.0,3,1,1,1,1.0,0.0\n2,'B',115.0,1,1,1,1,1.0,0.0",
    "loads": "2,'1',1,1,1,80.0,30.0,0.0,0.0,0.0,0.0,1,1,0",
    "units": "1,'1',80.5,0.5,999.0,-999.0,1.0,0,100.0,0.0,0.2,0.0,0.0,1.0,1,100.0,999.0,0.0,1,1.0",
    "branches": "1,2,'1',0.01,0.1,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,1,1,0.0,1,1.0",
    "switched": "2,1,0,1,1.05,0.95,0,100.0,'  ',50.0,1,50.0",
}


@pytest.mark.parametrize(
    "name",
    ["'MILLERS' TAP'", "'UNIT '2'    '", "'MILLERS'    '", "''TWAS'", "'A' 1/2''", '"6" PIPE"'],
)
@pytest.mark.parametrize("separator", [",", ", ", " "])
def test_quote_marks_in_a_name_shift_no_field(tmp_path, name, separator):
    second = separator.join(["2", name, "115", "1", "7"]) + " / it's 'quoted', too"
    buses = write_case(tmp_path, buses=f"1,'A',230,3\n{second}").grid.buses
    assert (buses.base_kv[1], buses.area[1]) == (115, 7)


@pytest.mark.parametrize(
    "line",
    [
        "1 2 '1' 0.0 0.1 0.2 'MILLERS' TAP' 0 0 0 0 0 0 0 0 0 0 0 0 0.01",
        "1,2,'1',0.0,0.1,0.2,'JONES', N',0,0,0,0,0,0,0,0,0,0,0,0,0.01",
        "1,2,'1',0.0,0.1,0.2,'JONES'/N',0,0,0,0,0,0,0,0,0,0,0,0,0.01",
    ],
)
def test_a_name_after_another_quoted_field(tmp_path, line):
    assert write_case(tmp_path, 35, branches=line).two_port()[0] == pytest.approx(0.01 - 9.9j)


def test_an_unquoted_name_may_have_an_apostrophe(tmp_path):
    assert write_case(tmp_path, buses="1,A,230,3\n2,O'NEILL,115").grid.buses.base_kv[1] == 115


@given(st.lists(st.text("'\" A2", max_size=12), min_size=1, max_size=3))
def test_any_names_between_commas_keep_the_fields_after_them(tmp_path_factory, names):
    line = "1," + "".join(f"'{name}',{k}," for k, name in enumerate(names)) + "9"
    data, _ = tokens.cut_at_slash(without_inner_quotes(line), tmp_path_factory.getbasetemp(), 1)
    assert tokens.split_fields(data)[2::2] == [str(k) for k in range(len(names))]


def read_edited(folder, old, new, version=33, labelled=False, **records):
    text = raw_text(version, **records or WHOLE)
    assert old in text
    text = text.replace(old, new, 1)
    (folder / "case.raw").write_text(text if labelled else re.sub(" / end of .*", "", text))
    return Case(folder / "case.raw")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("title\n", "", "line 3: this is data, but .* title lines"),
        ("title\ntitle\n", "", "line 2: this is data, but .* title lines"),
        ("title\n", "title\nmore\n", "line 4: the bus data start here"),
        ("0 / end of buses\n", "", "line 6: this looks like load data, .* in the bus data"),
        ("0 / end of shunts\n", "", "line 9: this looks like generator data, .* fixed shunt data"),
        ("0 / end of units\n", "0\n0\n", "line 13: this looks like branch data, .* transformer"),
        ("0 / end of owners\n0 / end of facts\n", "", "line 23: this looks like switched shunt"),
        ("0 / end of facts\n", "", "line 24: this looks like switched shunt .* FACTS device"),
    ],
)
def test_a_slip_is_reported_as_itself(tmp_path, old, new, message):
    with pytest.raises(InputError, match=rf"^case\.raw {message}"):
        read_edited(tmp_path, old, new)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("title\n", "", "line 3: this is data"),
        ("0 / end of settings\n", "", "line 5: no 0 ends the system-wide data"),
    ],
)
def test_a_slip_around_the_system_wide_data(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        read_edited(tmp_path, old, new, 35, settings="GENERAL, THRSHZ=0.001", units=unit(1))


def test_a_wrong_value_is_not_taken_for_a_slip(tmp_path):
    with pytest.raises(InputError, match=r"^case\.raw line 7: PL .* 'eighty'"):
        read_edited(tmp_path, "80.0", "eighty")


def test_a_title_may_hold_anything(tmp_path):
    for title in (
        "1,'A',230.0,3,1,1,1,1.0,0.0",
        "it's 'odd",
        "2024 01 15 100.0",
        "2024 'summer' 230 1",
    ):
        assert len(read_edited(tmp_path, "title", title).grid.buses.name) == 2


def test_the_comments_show_a_slip_that_the_records_do_not(tmp_path):
    records = {"buses": "1,3,0,0,0,0,1,1,0,'A'", "branches": "", "switched": "1,1,1.0,1.0,0,50.0"}
    old, new = "0 / end of dc\n", "0\n0\n"
    text = raw_text(23, **records).replace(old, new).replace("of switched", "of switched shunts")
    (tmp_path / "case.raw").write_text(text)
    assert Case(tmp_path / "case.raw").warning("its comment names the switched shunt data")
    with pytest.raises(
        InputError, match="ends the area data, but its comment names the transformer"
    ):
        read_edited(
            tmp_path,
            "0 / end of branches\n",
            "0\n0\n",
            labelled=True,
            **WHOLE | {"transformers": "1,2,0,'T'\n0.0,0.25\n1.0\n1.0"},
        )


def test_a_wrong_version_that_breaks_the_sections_is_named(tmp_path):
    buses = "1,'A',230.0,3,0.0,0.0,1,1,1.0,0.0,1\n2,'B',115.0,1,0.0,0.0,1,1,1.0,0.0,1"
    text = raw_text(30, header="0, 100.0, 33", buses=buses, units=WHOLE["units"])
    (tmp_path / "case.raw").write_text(text.removesuffix("Q\n"))
    with pytest.raises(InputError, match="line 1: the records are those of RAW version 30, not 33"):
        Case(tmp_path / "case.raw")


@pytest.mark.parametrize("stated", [30, 31, 35])
def test_a_whole_file_of_another_version_is_read_as_that(tmp_path, stated):
    case = read_edited(tmp_path, "100.0, 33", f"100.0, {stated}")
    assert case.warning("fit RAW version 33")
    assert case.grid.buses.shunt[1] == 0.5j


@pytest.mark.parametrize(
    ("version", "records", "field"),
    [
        (29, {"switched": "2,1,1.05,0.95,0,12.0,3,6.0"}, "RMIDNT"),
        (33, {"switched": "2,1,0,1,1.05,0.95,0,100.0,12.0,3,6.0"}, "RMIDNT"),
        (36, {"branches": f"1,2,'1',0,0.1,0,'',{'0,' * 16}1,1,0.0,1,1.0"}, "BP"),
    ],
)
def test_a_field_that_is_left_out_does_not_shift_the_rest(tmp_path, version, records, field):
    with pytest.raises(InputError, match=f"line \\d+: .* seems to lack {field}"):
        write_case(tmp_path, version, **records)
