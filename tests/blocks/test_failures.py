"""What is wrong with a block is named, with its cure; and a run keeps its rows."""

import json
import re
import tempfile
from pathlib import Path
from zipfile import ZipFile

import fmpy
import pytest
import tomli_w

import gridoxide
from block_cases import Fault, block, description, grid, write_fmu
from in_process import command
from threaded_federation import rows_of


def refusal(*tables, **more):
    with pytest.raises(gridoxide.InputError) as caught:
        gridoxide.Simulation(grid(block=list(tables), **more))
    return str(caught.value)


def test_an_archive_that_cannot_run(lag, binary, tmp_path, monkeypatch):
    xml, here, path = description(2), {fmpy.platform: binary(2)}, tmp_path / "x.fmu"
    good, scratch, folder = lag().read_bytes(), tmp_path / "scratch", Path.cwd()
    scratch.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))

    def said():
        return refusal(block(lag()) | {"fmu": str(path)})

    for content in (b"text", good[:-200], good[:-3000] + bytes(100) + good[-2900:]):
        path.write_bytes(content.replace(b"ELF", b"FLE"))
        assert re.search(r"\[\[block\]\] 'lag', fmu: x.fmu is damaged.*again", said())
    for text, binaries, words in (
        (xml[:500], here, "is damaged"),
        (xml.replace("CoSimulation", "ModelExchange"), here, "only Model Exchange.*Co-Simulation"),
        (xml.replace('"2.0"', '"1.0"'), here, "FMI 1.0 FMU. Export it for FMI 2.0 or 3.0"),
        (xml, {"win32": b""}, f"no binary for this platform.*{fmpy.platform}/lag.so.*only win32"),
        (xml, {fmpy.platform: b"text"}, "lag.so in x.fmu cannot be loaded: file too short"),
        (xml, {fmpy.platform: binary(3)}, "cannot be loaded: undefined symbol: fmi2"),
    ):
        write_fmu(path, text, binaries)
        assert re.search(rf"\[\[block\]\] 'lag', fmu: .*{words}", said())
    assert (Path.cwd(), list(scratch.iterdir())) == (folder, [])


def test_all_wrong_wiring_is_listed_at_once(lag):
    table = block(lag(3), gian=2.0, clock=1.0, fault=1, low=True, diary=3.0, n=300, flag=1)
    table["parameters"]["fault"] = 1.5
    table["inputs"] = {"uu": "bus_7.vm", "y": "bus_7.vm", "gain": "bus_7.vm", "v": "bus_7.vm"}
    table["inputs"] |= {"u": "bus_7.freq", "flag": "bus_7.vm", "n": "bus_7.va", "v[1]": "bus_7.vn"}
    table["outputs"] = {"u": "bus_7.dp", "y": "gen_1_1.online", "is_low": "bus_7.dp"}
    said = refusal(table)

    for words in (
        "inputs: lag.fmu has no variable 'uu'. Did you mean 'u'? Its inputs are u, flag, n, v[1]",
        "the causality of 'y' is output, and not input. Move it to outputs.",
        "the causality of 'gain' is parameter, and not input. Move it to parameters.",
        "'v' is an array. Name its elements: v[1], v[2], v[3].",
        "'u' and bus_7.freq: 'pu' does not convert to 'Hz'.",
        "'flag' is of type Boolean, but bus_7.vm is a real number, in pu.",
        "'n' is of type UInt8, but bus_7.va is a real number, in rad.",
        "bus_7 has no output 'vn'.",
        "outputs: the causality of 'u' is input, and not output. Move it to inputs.",
        "'y' is of type Float64, but gen_1_1.online is a switch.",
        "'is_low' is of type Boolean, but bus_7.dp is a real number, in MW.",
        "parameters: lag.fmu has no variable 'gian'. Did you mean 'gain'?",
        "'clock' (output) takes no value from a host.",
        "'fault' is of type Int32, and cannot be 1.5.",
        "'low' is of type Float64, and cannot be true.",
        "'n' is of type UInt8, and cannot be 300.",
        "'flag' is of type Boolean, and cannot be 1.",
        "'diary' is a String.",
    ):
        assert words in said
    assert "the value of 'u' is given twice" in refusal(block(lag(), u=1.0))


def test_two_writers_of_one_input(lag, tmp_path):
    table, profile = block(lag()), tmp_path / "profile.csv"
    profile.write_text("t,port_svc.q\n0,0\n")
    assert "port_svc.q is also set by [[block]] 'lag'" in refusal(table, table | {"name": "b"})
    assert "also set by the host" in refusal(table, interface={"inputs": ["port_svc.q"]})
    assert "also set by [[block]] 'lag'" in refusal(table, profile=[{"file": str(profile)}])
    assert "[[block]] 1 is also named 'lag'" in refusal(table, table)


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (Fault.ERROR, "returns the status 'error' from fmi[23]DoStep"),
        (Fault.DISCARD, "returns the status 'discard' from fmi[23]DoStep"),
        (Fault.FATAL, "returns the status 'fatal' from fmi[23]DoStep"),
        (Fault.END, "asks to end the simulation"),
        (Fault.NOT_FINITE, "gives nan in 'y', but port_svc.q takes only a finite number"),
    ],
)
def test_a_block_that_fails(lag, tmp_path, version, fault, words):
    diary = tmp_path / "diary"
    table = block(lag(version), fault=fault, diary=str(diary), **{"from": 0.3})
    simulation = gridoxide.Simulation(grid(block=[table]))
    start = simulation.snapshot()
    expected = (
        rf"at t = 0.3 s, \[\[block\]\] 'lag' \(lag.fmu\) {words}. It logs: 'valve stuck at 0.3 s'"
    )

    # It fails again, and does not carry on as if it had stepped.
    for _ in range(2):
        with pytest.raises(gridoxide.SimulationError, match=expected) as caught:
            simulation.advance_to(0.5)
        assert (caught.value.status, caught.value.time) == ("block_failed", 0.3)
        assert simulation.summary()["status"] == "block_failed"
    simulation.restore(start)
    simulation.advance_to(0.28)
    assert simulation.get("block_lag.steps") == 14
    assert diary.read_text().count("free") == (0 if fault == Fault.FATAL else 2)


def test_the_command_keeps_the_rows_and_ends_as_a_failed_run(lag, tmp_path):
    study, out, page = tmp_path / "study.toml", tmp_path / "out.csv", tmp_path / "report.html"
    study.write_text(tomli_w.dumps(grid(block=[block(lag(), fault=Fault.ERROR, **{"from": 0.3})])))
    done = command("run", study, "--out", out, "--report", page, "--json")

    summary = json.loads(done.stdout)
    assert (done.status, summary["status"], summary["t"]) == (1, "block_failed", 0.3)
    assert summary["stability"]["status"] == "failed"
    assert "valve stuck" in summary["error"]
    assert "valve stuck" in page.read_text()
    assert rows_of(out)[-1, 0] == 0.3

    done = command("check", study, "--set", f"block.1.parameters.fault={Fault.NO_START:d}")
    assert done.status == 1
    assert "as it is initialised, [[block]] 'lag' (lag.fmu) returns the status" in done.stderr


def test_an_fmu_that_will_not_instantiate(binary, lag, tmp_path):
    xml = description(2).replace('guid="lag"', 'guid="other"')
    fmu = write_fmu(tmp_path / "x.fmu", xml, {fmpy.platform: binary(2)})
    with pytest.raises(gridoxide.SimulationError, match=r"\(x.fmu\) cannot be instantiated"):
        gridoxide.Simulation(grid(block=[block(fmu)]))


def test_values_that_the_grid_cannot_take(lag):
    for outputs, words in (
        ({"steps": "branch_7_8_1.trip"}, "gives 2 in 'steps', but branch_7_8_1.trip takes only 0"),
        ({"steps": {"signal": "gen_1_1.sexs.k", "factor": -30.0, "offset": 50.0}}, "gives -10 to"),
    ):
        with pytest.raises(gridoxide.SimulationError, match=f"at t = 0.04 s.*{words}") as caught:
            gridoxide.run(grid(block=[block(lag(), outputs=outputs)]))
        assert caught.value.result.t[-1] == 0.04


def test_the_warnings_of_an_fmu_are_passed_on_up_to_a_number(lag):
    warnings = gridoxide.run(grid(block=[block(lag(), fault=Fault.WARN)])).summary["warnings"]
    assert warnings[0] == "[[block]] 'lag' logs 'valve stuck at 0.02 s'."
    assert warnings[10:] == ["[[block]] 'lag' logs more warnings, which are not shown."]


def test_slips_in_zipping_are_named(lag, tmp_path):
    path = tmp_path / "x.fmu"
    for rename, words in (
        (lambda name: name.replace("/", "\\"), "has backslashes in its paths"),
        (lambda name: f"lag/{name}", "Zip what is in the folder, and not the folder"),
        (lambda name: name.replace("model", ""), "has no modelDescription.xml"),
    ):
        with ZipFile(lag()) as good, ZipFile(path, "w") as bad:
            for name in good.namelist():
                bad.writestr(rename(name), good.read(name))
        assert words in refusal(block(lag()) | {"fmu": str(path)})
    folder = fmpy.extract(lag(), tmp_path / "lag")
    assert "is a folder. Name the .fmu file" in refusal(block(lag()) | {"fmu": str(folder)})


def test_a_blocks_port_cannot_lag(lag):
    port = [{"name": "svc", "bus": 7, "lagging": True}]
    assert "'lag' answers the present voltage" in refusal(block(lag()), port=port)


def test_a_value_that_does_not_fit_is_told_what_does(lag):
    assert "Write a whole number from 0 to 255" in refusal(block(lag(3), n=300))
    assert "Write true or false, without quotes" in refusal(block(lag(3), flag="false"))


@pytest.mark.parametrize("version", [2, 3])
def test_an_enumeration_takes_an_items_name(binary, tmp_path, version):
    items = '<Item name="off" value="1"/><Item name="v1.5" value="4"/>'
    xml = description(version)
    if version == 2:
        types = f'<SimpleType name="Mode"><Enumeration>{items}</Enumeration></SimpleType>'
        xml = re.sub('(name="n" [^>]*>)<Integer', r'\1<Enumeration declaredType="Mode"', xml)
    else:
        types = f'<EnumerationType name="Mode">{items}</EnumerationType>'
        xml = xml.replace('<UInt8 name="n"', '<Enumeration declaredType="Mode" name="n"')
    xml = xml.replace(
        "<ModelVariables>", f"<TypeDefinitions>{types}</TypeDefinitions><ModelVariables>"
    )
    folder = fmpy.platform if version == 2 else fmpy.platform_tuple
    fmu = write_fmu(tmp_path / "mode.fmu", xml, {folder: binary(version)})

    assert gridoxide.Simulation(grid(block=[block(fmu, n="v1.5")])).get("block_lag.sum") == 4
    for wrong in ("on", 2):
        assert "Write one of 'off' (1), 'v1.5' (4)" in refusal(block(fmu, n=wrong))
