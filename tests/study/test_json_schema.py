import itertools
import json
import tomllib

import pytest
from jsonschema import Draft7Validator

from gridoxide.errors import InputError
from gridoxide.study import load_action, load_study
from gridoxide.study.actions import SETTINGS_OF_TYPE
from in_process import command

GRID = '\n[grid]\nnetwork = "a.raw"\ndynamics = "typical"\n'


@pytest.fixture(scope="module")
def validator():
    schema = json.loads(command("schema").stdout)
    Draft7Validator.check_schema(schema)
    return Draft7Validator(schema)


def test_it_accepts_every_study_that_gridoxide_does(validator, configs, every_key):
    files = [*configs.glob("**/*.toml"), *configs.parent.glob("tests/**/*.toml")]
    texts = [file.read_text(encoding="utf-8") for file in files if "models" not in file.parts]
    dotted = '[parameters]\ngen_1_1.sexs.k = 5\n[helics.subscribe]\nbus_7.dp = ["a", "b"]'
    assert len(texts) > 20
    for text in (*texts, every_key, dotted + GRID):
        validator.validate(tomllib.loads(text))


@pytest.mark.parametrize(
    "text",
    [
        "solvers = {}",
        "[solver]\nned = 1.0",
        "[solver]\nstep = 0.0",
        '[solver]\nmethod = "euler"',
        '[[events]]\nt = 1.0\ntype = "unit_trip"\ntarget = "gen_1_1"',
        '[[event]]\ntype = "unit_trip"\ntarget = "gen_1_1"',
        '[[event]]\nt = 1.0\ntype = "unit_trip"\ntarget = "gen_1_1"\nx = 0.1',
        '[parameters]\ngen_1_1.sexs.k = "high"',
        '[[helics.output]]\nsignal = "bus_1.vm"\nunits = "kV"',
    ],
)
def test_it_refuses_what_gridoxide_does(validator, refusal, text):
    assert refusal(text)
    assert not validator.is_valid(tomllib.loads(text + GRID))


@pytest.mark.parametrize(
    "text",
    [
        "[estimator.noise]\nbus_7.vm = 0.001",
        '[[helics.telemetry]]\nname = "a"\npmu = ["bus_7"]\nnoise.bus_7.vm = 0.001',
        "[fit.parameters]\ngen_1_1.sexs.k = [10, 400]",
        '[fit.parameters]\na = []\n[[fit.recording]]\nfile = "case.raw"\nsignals.bus_7.vm = "V"',
    ],
)
def test_it_accepts_a_dotted_key_without_quotes(validator, write, text):
    load_study(write(text))
    validator.validate(tomllib.loads(text + GRID))


@pytest.mark.parametrize("kind", ["line_fault", "load_step", "shed", "set", "branch_trip"])
def test_it_agrees_on_the_keys_of_an_action(validator, kind):
    values = {
        "share": [-0.5, 0.5, 2],
        "end": ["to"],
        "unbalanced": ["line_to_line", "line_to_ground"],
    }
    pairs = [(key, each) for key in SETTINGS_OF_TYPE[kind] for each in values.get(key, [0.5])]
    for chosen in (c for size in range(4) for c in itertools.combinations(pairs, size)):
        action = {"type": kind, "target": "a", **dict(chosen)}
        if len(chosen) == 3 and "at" not in action:
            continue
        try:
            is_right = bool(load_action(action))
        except InputError:
            is_right = False
        study = tomllib.loads(GRID) | {"event": [action | {"t": 1.0}]}
        assert validator.is_valid(study) == is_right, action


@pytest.mark.parametrize(("shares", "is_right"), [([0.1, 1.0], True), ([0.1, 2.0], False)])
def test_it_checks_each_stage_of_a_relay_s_shedding(validator, shares, is_right):
    action = {"type": "shed", "target": "load_7_1", "share": shares}
    relay = {"name": "a", "watch": "bus_7.vm", "below": [0.9, 0.8], "action": action}
    assert validator.is_valid(tomllib.loads(GRID) | {"relay": [relay]}) == is_right
