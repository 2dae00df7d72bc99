import json
import tomllib

import pytest
from jsonschema import Draft7Validator

from gridoxide.study import load_study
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
