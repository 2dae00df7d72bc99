"""Words the search's notes on a row, and tells them from the warnings of its runs."""

import re
from collections.abc import Sequence

from gridoxide.analysis.screening.outcome import Outcome

IN_TRIAL = "With a fault of"  # begins a note on one of the two runs around the critical time
ON_ANSWER = "The critical time"  # begins a note on how far that time can be trusted
OUT_OF_RANGE = "Do not trust"  # is in each warning that a run has left its models' range

_OWN = re.compile(rf"^{ON_ANSWER} |critical time|no longer one was tried| runs ahead of \S+$")
_TIME = re.compile(r"At t = (\S+) s")


def has_warnings(status: str, notes: Sequence[str]) -> bool:
    """A failed run's first note is its failure."""
    return any(not _OWN.search(note) for note in notes[status == "failed" :])


def is_in_range(run: Outcome) -> bool:
    """Up to its verdict: once synchronism is lost, what follows does not change that."""
    times = (_TIME.match(note) for note in run.notes if OUT_OF_RANGE in note)
    return all(at and run.lost_at is not None and float(at[1]) > run.lost_at for at in times)


def out_of_range(trials: dict[float, Outcome]) -> str:
    """What the trials that stayed in range still show. They are keyed by the fault's duration."""
    sound = {duration: run.status for duration, run in trials.items() if is_in_range(run)}
    stable = max((each for each in sound if sound[each] == "stable"), default=None)
    lost = min((each for each in sound if sound[each] in ("unstable", "blackout")), default=None)
    shown = [
        *([f"a fault of {stable:g} s is stable"] if stable else []),
        *([f"a fault of {lost:g} s is too long"] if lost else []),
    ]
    rest = "No trial stayed in range"
    if shown:
        rest = f"Trials that stayed in range show only that {', and that '.join(shown)}"
    return f"{ON_ANSWER} is in doubt, since it rests on a run that left the models' range. {rest}."


def cut_short(duration: float, longer: Outcome, end: float) -> str:
    """`longer` is the longest stable trial, run on past the study's `end`."""
    is_sure = longer.status != "failed"
    ending = {"failed": "fails", "blackout": "blacks out"}.get(longer.status, "loses synchronism")
    return (
        f"{ON_ANSWER} {'is' if is_sure else 'may be'} overstated: the run with a fault of "
        f"{duration:g} s {ending} at t = {longer.t or end:.4g} s, after its end at {end:g} s. "
        "Raise [solver] end."
    )
