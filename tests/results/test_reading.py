import json
from pathlib import Path

import numpy as np
import pyarrow
import pytest
from pyarrow import parquet

import gridoxide
from gridoxide.simulation.results.units import usual_unit

STORED = Path(__file__).parent.parent / "stored" / "version_1" / "result.parquet"
SMALL = "t,bus_1.vm,gen_1_1.p\n0.0,1.0,80.5\n0.5,1.0,80.5\n0.5,1.5e-6,-0.25\n1.0,0.75,1200.5\n"


def read(folder, text):
    (folder / "r.csv").write_text(text, encoding="utf-8", newline="")
    return gridoxide.read_result(folder / "r.csv")


@pytest.mark.parametrize("name", ["result.csv", "result.parquet"])
def test_a_file_reads_back_to_the_bit(shedding, name):
    result, folder = shedding
    back = gridoxide.read_result(folder / name)
    assert back.to_pandas().equals(result.to_pandas())
    assert (back.units, back.summary, back.stability) == (result.units, {}, None)
    assert name in repr(back)


def test_what_pandas_saves_reads_the_same(shedding, tmp_path):
    frame = shedding[0].to_pandas()
    frame.to_csv(tmp_path / "r.csv")
    frame.to_parquet(tmp_path / "r.parquet")
    for name in ("r.csv", "r.parquet"):
        assert gridoxide.read_result(tmp_path / name).to_pandas().equals(frame)


def test_the_first_release_s_parquet_opens():
    result, table = gridoxide.read_result(STORED), parquet.read_table(STORED)
    assert ["t", *result] == table.column_names
    assert all(np.array_equal(result[name], table[name]) for name in table.column_names)
    assert {"t": "s"} | result.units == json.loads(table.schema.metadata[b"gridoxide"])["units"]
    assert result.plot().axes


@pytest.mark.parametrize(
    "text",
    [
        "\N{BOM}" + SMALL.replace("\n", "\r\n"),
        SMALL.replace(",", ";").replace(".", ",").replace("1,vm", "1.vm").replace("1,p", "1.p"),
        SMALL.replace(",", "\t"),
        "Fault at bus 1,,\n,,\n" + SMALL + ",,\n",
        SMALL.replace("1200.5", '"1,200.50"').replace("1.5e-6", "1.50E-06"),
        SMALL.replace("t,bus_1.vm", "Time (s),bus_1.vm (pu)"),
    ],
)
def test_a_spreadsheet_s_csv_reads_the_same(tmp_path, text):
    result = read(tmp_path, text)
    assert result.units == {"bus_1.vm": "pu", "gen_1_1.p": "MW"}
    assert result.t.tolist() == [0, 0.5, 0.5, 1]
    assert result["*"].tolist() == [[1, 80.5], [1, 80.5], [1.5e-6, -0.25], [0.75, 1200.5]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "has no rows"),
        ("t,bus_1.vm\n", "has no rows"),
        (SMALL[:-8], "line 5: 2 cells"),
        (SMALL.replace("0.75", ""), "bus_1.vm has no value at t = 1 s"),
        (SMALL.replace("0.75", "#REF!"), "line 5: '#REF!'"),
        ("t,bus_1.vm\n0,0,1,0\n0,5,0,9\n", "line 2: 4 cells"),
        (SMALL.replace("gen_1_1.p", "bus_1.vm"), "several columns are bus_1.vm"),
        ("rank,name\n1,trip_gen_1_1\n", "line 1: the header"),
    ],
)
def test_a_damaged_csv_is_refused(tmp_path, text, message):
    with pytest.raises(gridoxide.InputError, match=message):
        read(tmp_path, text)


def test_a_file_that_ends_within_a_number_is_reported(tmp_path, caplog):
    (tmp_path / "a.csv").write_text("t,gen_1_1.p\n0,700\n0.005,70")
    gridoxide.read_result(tmp_path / "a.csv")
    assert "may be cut short" in caplog.text


def test_time_that_goes_back_is_reported(tmp_path, caplog):
    assert read(tmp_path, SMALL + "0.5,1,1\n").t.tolist() == [0, 0.5, 0.5, 1, 0.5]
    assert "goes back after 1 s" in caplog.text


def test_a_missing_cut_foreign_or_newer_parquet_is_refused(tmp_path):
    (tmp_path / "cut.parquet").write_bytes(STORED.read_bytes()[:-20])
    for name, columns, notes in (
        ("newer", {"t": [0.0]}, {"gridoxide": '{"version": 2}'}),
        ("timeless", {"x": [0.0]}, None),
        ("words", {"t": [0.0], "note": ["a"]}, None),
    ):
        parquet.write_table(pyarrow.table(columns, metadata=notes), tmp_path / f"{name}.parquet")
    for name, message in {
        "gone": "cannot read",
        "cut": "damaged",
        "newer": "Upgrade",
        "timeless": "no column t",
        "words": "note holds no numbers",
    }.items():
        with pytest.raises(gridoxide.InputError, match=message):
            gridoxide.read_result(tmp_path / f"{name}.parquet")


def test_names_alone_give_the_units_that_a_simulation_does(configs):
    signals = gridoxide.Simulation(configs / "kundur" / "relay.toml")._system.signals
    families = [signals.element(name)[0] for name in signals.elements("*")]
    units = {name: column.unit for each in families for name, column in each.outputs.items()}
    own = {name: unit for name, unit in units.items() if "." not in name}
    assert len(own) > 30
    assert {name: usual_unit(f"element.{name}") for name in own} == own
    assert usual_unit("gen_1_1.sexs.efd") is None


@pytest.mark.parametrize("text", ["bus_1.vm,bus_2.vm\n1,1\n1,1\n", "time;bus_1.vm\n"])
def test_a_file_that_is_no_result_gets_a_result_s_cure(tmp_path, text):
    with pytest.raises(gridoxide.InputError, match="`gridoxide run` wrote") as caught:
        read(tmp_path, text)
    assert "bus_7.dp" not in str(caught.value)
