import pytest

from gridoxide.errors import InputError
from gridoxide.study import load_study

GRID = '[grid]\nnetwork = "case.raw"\ndynamics = "case.dyr"\n'
TRIP = 'action = { type = "unit_trip", target = "gen_1_1" }\n'
RELAY = '[[relay]]\nname = "a"\nwatch = "bus_1.vm"\n'


def event(kind, settings=""):
    return f'[[event]]\nt = 1\ntarget = "bus_1"\ntype = "{kind}"\n{settings}\n'


@pytest.mark.parametrize(
    ("text", "place", "cure"),
    [
        ("version = 0", "key 'version'", "Write version = 1"),
        ("version = 2\nnew_key = 1", "key 'version'", "Upgrade"),
        ('path = "x"', "key 'path'", "unknown"),
        ("end = 5", "key 'end'", "Move it to [solver]"),
        ("min_damping = 0.03", "key 'min_damping'", "Move it to [[criterion]]"),
        ("[[events]]", "key 'events'", "Did you mean 'event'?"),
        ("[event]\nt = 1", "key 'event'", "double brackets"),
        ("event = [1]", "key 'event'", "double brackets"),
        ("[[solver]]", "key 'solver'", "one [solver] table"),
        ("[[port]]\nbus = 7", "[[port]] 1, key 'name'", "missing"),
        ("[solver]\nSTEP = 1", "[solver], key 'STEP'", "Did you mean 'step'?"),
        ("[solver]\nexchange = 1", "[solver], key 'exchange'", "Move it to [interface]"),
        ("[solver]\nexchang = 1", "[solver], key 'exchang'", "That goes in [interface]"),
        ("[solver]\nzzz = 1", "[solver], key 'zzz'", "The keys here are end, step"),
        ('[solver]\nend = "10"', "[solver], key 'end'", 'cannot be "10". Write a time'),
        ("[solver]\nend = true", "[solver], key 'end'", "cannot be true"),
        ("[solver]\nend = inf", "[solver], key 'end'", "cannot be inf"),
        ("[solver]\nend = 1" + "0" * 400, "[solver], key 'end'", "000..."),
        ("[solver]\nstep = 1e-7", "[solver], key 'step'", "at least 1e-6"),
        ("[solver]\ndamping_steps = 1.5", "[solver], key 'damping_steps'", "whole number"),
        ('[solver]\nmethod = "Trapezoid"', "[solver], key 'method'", "mean 'trapezoidal'?"),
        ('[grid]\nnetwork = "case.raw"', "[grid], key 'dynamics'", "missing"),
        (GRID.replace("case.raw", "cas.raw"), "[grid], key 'network'", "mean 'case.raw'?"),
        (GRID.replace("case.raw", r"a\new.raw"), "[grid], key 'network'", "forward slashes"),
        (GRID.replace("case.raw", "a" * 5000), "[grid], key 'network'", "path"),
        (GRID + "pqbrak = 0", "[grid], key 'pqbrak'", "above 0"),
        (GRID + 'load_model = "constant_pwr"', "[grid], key 'load_model'", "'constant_power'?"),
        (GRID + "load_model = {p = [1, 0, 0]}", "[grid], key 'load_model.q'", "missing"),
        (GRID + "load_model = {p = [1, 0], q = [1, 0, 0]}", "[grid], key 'load_model.p'", "0.3"),
        (
            GRID + "load_model = {p = [1, 0, 0], q = [1, 1, 0]}",
            "[grid], key 'load_model.q'",
            "to 2",
        ),
        (event("unit_trip") + event("bus_falt"), "[[event]] 2, key 'type'", "'bus_fault'?"),
        (event("branch_trip", "r = 1"), "[[event]] 1, key 'r'", "not apply to branch_trip"),
        (event("bus_fault", "r = -1"), "[[event]] 1, key 'r'", "0 or more"),
        (event("bus_fault", "r = 0\nx = 0"), "[[event]] 1, key 'x'", "leave both r and x out"),
        (event("bus_fault", "r = 0"), "[[event]] 1, key 'r'", "leave both r and x out"),
        (event("load_step"), "[[event]] 1, key 'p'", "or share"),
        (event("load_step", "q = 1\nshare = 1"), "[[event]] 1, key 'share'", "Keep one"),
        (event("load_step", "share = -10"), "[[event]] 1, key 'share'", "-0.1 sheds a tenth"),
        (event("set"), "[[event]] 1, key 'value'", "missing"),
        (event("set", "value = nan"), "[[event]] 1, key 'value'", "cannot be nan"),
        (RELAY + TRIP, "[[relay]] 1, key 'below'", "'below' or as 'above'"),
        (RELAY + TRIP + "below = 1\nabove = 2", "[[relay]] 1, key 'above'", "Keep one"),
        (RELAY + TRIP + "below = 1\ndelay = -1", "[[relay]] 1, key 'delay'", "0 or more"),
        (RELAY + TRIP + "below = 1\np = 1", "[[relay]] 1, key 'p'", "Move it into action"),
        (RELAY + "below = 1\n" + TRIP[:-2] + ", t = 1}", "[[relay]] 1, key 'action.t'", "delay"),
        (RELAY + "below = 1\n" + TRIP[:-2] + ", x = 1}", "[[relay]] 1, key 'action.x'", "Remove"),
        (RELAY.replace('"a"', '"a b"') + TRIP + "below = 1", "[[relay]] 1, key 'name'", "letters"),
        (2 * (RELAY + TRIP + "below = 1\n"), "[[relay]] 2, key 'name'", "[[relay]] 1 is also"),
        ('[interface]\ninputs = "bus_7.dp"', "[interface], key 'inputs'", "a list"),
        ('[helics.subscribe]\na.b = "x"\n"a.b" = "y"', "[helics], key 'subscribe'", "2 times"),
        ("[helics.subscribe]\na.b = 1", "[helics], key 'subscribe'", "market/load"),
        ("\n\nend = 1,5", "line 3", "numbers like 0.5"),
        ("version\u00a0= 1", "line 1", r"'version\xa0= 1'"),
        ("[solver]\n[solver]", "line 2", "once"),
        ('[grid]\nnetwork = "C:\\Users\\case.raw"', "line 2", "single quotes"),
        ("[grid]\nignore_models = [\n", "line 2", "bracket closed"),
    ],
    ids=lambda value: value[:40],
)
def test_one_mistake_gives_one_message_with_place_and_cure(refusal, text, place, cure):
    message = refusal(text)
    assert message.startswith(f"study.toml {place}: ")
    assert message.count("study.toml ") == 1
    assert cure in message


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ('type = "line_fault"', "key 'at': missing"),
        ('type = "set"', "key 'value': missing"),
        ('type = "unit_trip"\nx = 0.1', "key 'x': does not apply to unit_trip"),
        ('type = "unit_trip"\ntt = 1', "key 'tt': unknown"),
    ],
)
def test_a_recordings_events_are_checked_as_any_others(refusal, settings, expected):
    recording = '[fit.parameters]\na = []\n[[fit.recording]]\nfile = "case.raw"\n'
    message = refusal(f'{recording}[[fit.recording.event]]\nt = 1\ntarget = "a"\n{settings}')
    assert f"[[fit.recording]] 1, [[fit.recording.event]] 1, {expected}" in message


def test_all_problems_come_at_once(refusal, tmp_path):
    text = GRID.replace("case.raw", "gone") + "[solver]\nstep = 0\n"
    lines = refusal(text + event("load_step", 'r = "a"') + RELAY).splitlines()
    assert [line.split(": ")[0].removeprefix("study.toml ") for line in lines] == [
        "[grid], key 'network'",
        "[solver], key 'step'",
        "[[event]] 1, key 'r'",
        "[[event]] 1, key 'r'",
        "[[event]] 1, key 'p'",
        "[[relay]] 1, key 'action'",
        "[[relay]] 1, key 'below'",
    ]
    assert str(tmp_path / "gone") in lines[0]


@pytest.mark.parametrize(
    ("name", "content", "cure"),
    [
        ("absent.toml", None, "Give the path"),
        (".", None, "Give the path"),
        ("empty.toml", b"", r"Write one \[grid\] table"),
        ("wide.toml", "[grid]".encode("utf-16"), "UTF-8"),
        ("deep.toml", b"a = " + b"[" * 5000, "too deeply nested"),
        ("case.raw", b"0, 100.0, 33", "Give a study file"),
    ],
    ids=["absent", "folder", "empty", "utf-16", "deep", "case file"],
)
def test_a_file_that_is_no_study(tmp_path, name, content, cure):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=cure):
        load_study(tmp_path / name)
