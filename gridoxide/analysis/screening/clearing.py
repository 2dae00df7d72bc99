"""Bisects for the longest time that a contingency's fault may last."""

from collections.abc import Callable, Iterator, Sequence

from gridoxide.analysis.screening.faults import Span
from gridoxide.analysis.screening.notes import IN_TRIAL, cut_short, is_in_range, out_of_range
from gridoxide.analysis.screening.outcome import Outcome
from gridoxide.analysis.screening.runner import Runner
from gridoxide.engine.step.clock import SAME_INSTANT
from gridoxide.study import Event

# In s after the clearing: time for several of the slowest swings, and how long a trial that had
# less is followed.
_ENOUGH, _FOLLOWED = 5.0, 10.0


def first_clearing(runner: Runner, events: Sequence[Event]) -> Span | None:
    """Of the first fault that the events clear. A line's clearing begins with its first breaker."""
    if (span := min(runner.rehearse(events), default=None)) is None:
        return None
    trips = (e for e in events if e.type == "branch_trip" and span.begin < e.t < span.end)
    own = (e.t for e in trips if _element(e.target) == _element(span.target))
    return span._replace(end=min(own, default=span.end))


def cleared_after(duration: float, span: Span, events: Sequence[Event]) -> list[Event]:
    """The events with the fault of `span` lasting so long. All from its clearing on move."""
    cleared, end = span.begin + duration, span.end
    return [e.model_copy(update={"t": cleared + (e.t - end)}) if e.t >= end else e for e in events]


def _element(name: str) -> tuple[list[str], list[str]]:
    """The same for a branch's two names."""
    parts = name.split("_")
    return sorted(parts[:3]), parts[3:]


def find_critical_clearing(
    outcome: Outcome,
    events: Sequence[Event],
    runner: Runner,
    run: Callable[..., Outcome],
) -> None:
    """Fill in the bracket for the run just made. All events from the clearing on move with it.

    `run` takes a trial's events, and may be given an `end` in place of the study's.
    """
    limits, observed = runner.system.study.screen, runner.spans
    if (span := first_clearing(runner, events)) is None:
        if any(event.type.endswith("_fault") for event in events):
            outcome.notes.append("No event clears the fault, so it has no critical time.")
        return
    begin, end = span.begin, span.end
    stable: float | None = None
    unstable: float | None = None
    duration, trial, trials = round(end - begin, 9), outcome, dict[float, Outcome]()

    def doubts(tried: float | None) -> list[str]:
        """`tried` is how long the events leave the fault on in the longest stable trial."""
        held = None if tried is None else cleared_after(tried, span, events)
        return list(_doubts(outcome, trials, held, begin, runner.simulation.end, run))

    while True:
        own = (each for each in observed if (each.begin, each.target) == (begin, span.target))
        first = min(own, default=None)
        if first and (early := first.end - begin) < duration - SAME_INSTANT:
            note = (
                f"{first.cleared_by} clears the fault after {early:.6g} s, so no longer one was "
                "tried."
            )
            if trial.status == "stable":
                outcome.critical_clearing = round(early, 9)
                trials[outcome.critical_clearing] = trial
                outcome.notes += [*doubts(duration), note]
                return
            outcome.notes.append(note)
            duration = round(early, 9)
        trials[duration] = trial
        if trial.status == "stable":
            stable, last_stable = duration, trial
        else:
            unstable, first_unstable = duration, trial
        if unstable is None:
            if duration >= limits.longest_clearing:
                break
            # Doubling meets the first unstable range, which a stable one may follow.
            duration = min(2 * duration, limits.longest_clearing)
        elif unstable - (stable or 0.0) > limits.clearing_resolution:
            duration = round(((stable or 0.0) + unstable) / 2, 9)
        else:
            break
        trial, observed = run(cleared_after(duration, span, events)), runner.spans
    outcome.critical_clearing, outcome.unstable_clearing = stable, unstable
    # Before the row takes on a trial's warnings, since its own run is one of the trials.
    on_answer = doubts(stable)
    if stable is not None:
        # The answer is only as sound as the run that it rests on.
        news = (note for note in last_stable.notes if note not in outcome.notes)
        outcome.notes += [f"{IN_TRIAL} {stable:g} s: {note}" for note in news]
    outcome.notes += on_answer
    if unstable is not None and first_unstable.ahead and first_unstable is not outcome:
        pair = f"{first_unstable.ahead} runs ahead of {first_unstable.behind}"
        outcome.notes.append(f"{IN_TRIAL} {unstable:g} s: {pair}.")
    if unstable is not None and first_unstable.status == "failed":
        outcome.notes.append(
            f"The run with a fault of {unstable:g} s failed, so the critical time may be longer."
        )


def _doubts(
    answer: Outcome,
    trials: dict[float, Outcome],
    held: Sequence[Event] | None,
    begin: float,
    end: float,
    run: Callable[..., Outcome],
) -> Iterator[str]:
    """`held` are the events of the longest stable trial, whose fault came on at `begin`."""
    stable, unstable = answer.critical_clearing, answer.unstable_clearing
    if stable is not None:
        cleared, lost_at = begin + stable, trials[unstable].lost_at if unstable else None
        # A longer fault that is lost only late suggests that this one is lost later still.
        if end - cleared < _ENOUGH or (lost_at or 0.0) > (cleared + end) / 2:
            longer = run(held, end=cleared + max(_FOLLOWED, 2 * (end - cleared)))
            if longer.status != "stable":
                yield cut_short(stable, longer, end)
    if not all(is_in_range(trials[each]) for each in (stable, unstable) if each is not None):
        yield out_of_range(trials)
