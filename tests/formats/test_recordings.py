import numpy as np
import pytest

from gridoxide import InputError
from gridoxide.formats.recording import read_recording


@pytest.fixture
def read(tmp_path):
    def read(text, warn=pytest.fail):
        (tmp_path / "pmu.csv").write_text(text, encoding="utf-8")
        return read_recording(tmp_path / "pmu.csv", warn)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "t,V (kV)\n0,230\n0.5,\n1,207\n",
        "Plant A\nTimestamp,V [kV]\n2024-03-01T23:59:59.5Z,230\n2024-03-02T00:00:00Z,NaN\n"
        "2024-03-02T01:00:00.5+01:00,207\n",
        "Date;Time;V\n;;kV\n01.03.2024;23:59:59,5;230,0\n02.03.2024;00:00:00,0;#N/A\n"
        "02.03.2024;00:00:00,5;207,0\n",
        "Date Time,V (V)\n3/1/2024 11:59:59.5 PM,230000\n3/2/2024 12:00:00 AM,null\n"
        "3/2/2024 12:00:00.5 AM,207000\n",
        "time (ms),v (%)\n1709337599500,100\n1709337600000\n1709337600500,90\n",
    ],
)
def test_each_form_gives_the_same_recording(read, text):
    recording = read(text)
    assert recording.times == pytest.approx([0, 0.5, 1])
    assert recording.column("V", "pu", base_kv=230) == pytest.approx([1, np.nan, 0.9], nan_ok=True)


def test_a_result_keeps_its_repeated_times_and_its_radians(read):
    recording = read("t,bus_1.va\n0.5,7\n1,7\n1,7.5\n")
    assert recording.times.tolist() == [0.5, 1, 1]
    assert recording.column("bus_1.va", "rad").tolist() == [7, 7, 7.5]


def test_degrees_unwrap_across_a_gap_of_more_than_half_a_turn(read):
    times = np.r_[0:30, 90:120] / 30
    degrees = 170 + 360 * 0.4 * times
    rows = (f"{t},{(angle + 180) % 360 - 180}\n" for t, angle in zip(times, degrees, strict=True))
    recording = read("time,angle_deg\n" + "".join(rows))
    assert recording.column("angle_deg", "rad") == pytest.approx(np.radians(degrees))


def test_what_is_ignored_is_reported(read):
    said = []
    recording = read("time,P,flag\n10:00:00,1,ok\n10:00:00,1,ok\n10:00:01,2,ok\n", said.append)
    assert recording.values.tolist() == [[1], [2]]
    assert "'flag'" in said[0]
    assert "line 3: a repeated row" in said[1]


@pytest.mark.parametrize(
    ("text", "unit", "message"),
    [
        ("a,x\n0,1\n", "pu", "Name the time's column"),
        ("t,x\n", "pu", "has no rows"),
        ("t,x\n1,1\n0,1\n", "pu", "line 3: the time is missing, or goes back"),
        ("t,x\n0,1\n1,1..2\n", "pu", "line 3: '1..2' is no finite number"),
        ("time,x\n10:00:00,1\n10:00:00,2\n", "pu", "line 3: other values have this time stamp"),
        ("time,x\n10:00:00,1\nsoon,2\n", "pu", "line 3: 'soon' is no time stamp"),
        ("t,x\n0,1\n", "rad", "an angle with no unit"),
        ("t,x (kV)\n0,1\n", "pu", "is in 'kV', but pu is needed"),
        ("t,y\n0,1\n", "pu", "has no column 'x'. It has y"),
        ("t,x,y\n0,,1\n", "pu", "has no values"),
    ],
)
def test_bad_input(read, text, unit, message):
    with pytest.raises(InputError, match=message):
        read(text).column("x", unit)
