"""Counts a campaign's outcomes, and holds them against its targets."""

from collections import defaultdict
from collections.abc import Sequence

from benchmarks.campaign.outcomes import ABSURD, HIGH, Outcome
from benchmarks.report import table

MOST_FAILED_SHARE = 0.005


def meets_targets(outcomes: Sequence[Outcome]) -> bool:
    is_sound = all(
        each.is_finite and not each.hangs and not each.is_unannounced for each in outcomes
    )
    failed = sum(each.has_failed for each in outcomes)
    return is_sound and failed < MOST_FAILED_SHARE * len(outcomes)


def describe(outcome: Outcome) -> str:
    seed, *choices, step = outcome.drawn
    message = outcome.message.partition("\n")[0]
    return (
        f"Seed {seed} ({'; '.join(choices)}; {step:.3g} s): {outcome.status}, "
        f"up to {outcome.highest:.3g} pu. {message}"
    ).rstrip()


def report(outcomes: Sequence[Outcome]) -> str:
    groups: dict[str, list[Outcome]] = defaultdict(list)
    for choice in ("grid", "fleet", "kind", "load_model", "method"):
        for each in sorted(outcomes, key=lambda each: getattr(each.drawn, choice)):
            groups[f"{choice.replace('_', ' ')}: {getattr(each.drawn, choice)}"].append(each)
    header = (
        *("", "Runs", "Failed", "Rightly diverged", "Hung", "With a NaN"),
        *(f"Above {ABSURD:g} pu unannounced", f"Completed above {HIGH:g} pu"),
    )
    rows = [(name, *_counts(group)) for name, group in (groups | {"all": list(outcomes)}).items()]
    failed = sum(each.has_failed for each in outcomes) / len(outcomes)
    stopped = sum(each.has_stopped for each in outcomes) / len(outcomes)
    return (
        f"{table(header, rows)}\n\n{failed:.2%} failed. "
        f"With those that rightly diverged, {stopped:.2%} stopped early. "
        f"The most work in a run: {max(each.work for each in outcomes):,}."
    )


def _counts(outcomes: Sequence[Outcome]) -> list[str]:
    marks = [
        (
            *(True, each.has_failed, each.is_confirmed, each.hangs, not each.is_finite),
            *(each.is_unannounced, each.completes_high),
        )
        for each in outcomes
    ]
    return [str(sum(column)) for column in zip(*marks, strict=True)]
