import pickle

import numpy as np
import pytest

import gridoxide
from small_grids import event, one_machine


def test_a_pattern_gives_a_column_for_each_name(shedding):
    result, _ = shedding
    names = result.matching("bus_1*.vm")
    assert names == ("bus_1.vm", "bus_10.vm", "bus_11.vm")
    assert np.array_equal(result["bus_1*.vm"].T, [result[name] for name in names])
    assert result["bus_8.v*"].shape == (len(result.t), 1)
    assert result.matching("gen_1_*", "gen_1_1.omega") == ("gen_1_1.delta", "gen_1_1.omega")
    assert ["bus_*.vm" in result, "bus_*.va" in result, "t" in result] == [True, False, False]


def test_a_star_does_not_reach_into_a_model_as_in_a_study():
    result = gridoxide.Result(["gen_1_1.efd", "gen_1_1.sexs.efd"], np.zeros((1, 3)), {})
    assert result.matching("gen_*.efd") == ("gen_1_1.efd",)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("bus_8.v", "'bus_8.v' was not recorded. Did you mean 'bus_8.vm'"),
        ("load_*.p", "matches nothing"),
        (3, "'3' was not recorded"),
    ],
)
def test_what_was_not_recorded_is_refused(shedding, name, message):
    for ask in (shedding[0].__getitem__, shedding[0].to_pandas, shedding[0].plot):
        with pytest.raises(gridoxide.InputError, match=message):
            ask(name)


def test_the_frame_is_a_copy_with_units_and_both_rows_of_an_event(shedding):
    result, _ = shedding
    frame = result.to_pandas("branch_*", "relay_shed.tripped")
    assert frame.attrs["units"] == {"branch_7_8_1.p_from": "MW", "relay_shed.tripped": ""}
    assert frame.loc[result.summary["relay_actions"][0]["fired_at"]].iloc[:, 1].tolist() == [0, 1]
    whole = result.to_pandas()
    assert (whole.index.name, tuple(whole.columns)) == ("t", result.names)
    whole.iloc[0, 0] = 7.0
    assert result[result.names[0]][0] == 0


def test_a_result_crosses_to_another_process_with_its_plot(shedding):
    copy = pickle.loads(pickle.dumps(shedding[0]))
    assert copy.stability == shedding[0].summary["stability"]
    assert "centre of inertia" in copy.plot().axes[0].get_title("left")


def test_the_views_give_the_verdict_and_keep_text_as_text(tmp_path):
    events = [event(0.1, "bus_fault", "bus_2")]
    study = one_machine(tmp_path, "1 'GENCLS' 1 3 0 /", event=events, solver={"end": 1.0})
    result = gridoxide.run(study.rename(tmp_path / "a&lt.toml"))
    result.summary["warnings"].append("<script>")
    assert "synchronism is lost" in repr(result)
    page = result._repr_html_()
    assert all(text in page for text in ("a&amp;lt.toml", "&lt;script&gt;", "fault at bus_2"))
    lowest = f"{result['bus_2.vm'].min():.5g}"
    assert f"<td>bus_*.vm</td><td>3</td><td>pu</td><td>{lowest}</td><td>bus_2</td>" in page
