"""A fit's result as text: for the terminal, and as a table for the study."""

from collections.abc import Mapping, Sequence

import tomli_w

from gridoxide.analysis.fit import Estimate, Match
from gridoxide.cli.tables import table
from gridoxide.errors import printable

_ENDINGS = {
    "converged": "Converged",
    "interrupted": "Interrupted",
    "not_converged": "Not converged",
}


def describe_fit(
    found: Sequence[Estimate], signals: Sequence[Match], status: str, trials: int, seconds: float
) -> str:
    best = "" if status == "converged" else " This is the best point so far."
    values = [
        (
            e.name,
            f"{e.start:.4g}",
            f"{e.value:.4g}",
            _interval(e),
            f"no: {e.reason}" if e.reason else "yes",
        )
        for e in found
    ]
    errors = [
        (
            printable(each.recording),
            f"{each.signal}, {each.unit}",
            *(f"{size:.3g}" for size in (each.error_before, each.error_after, each.noise)),
        )
        for each in signals
    ]
    lines = [
        *table(("parameter", "start", "fitted", "95% interval", "identified"), values),
        "",
        *table(("recording", "signal", "error before", "after", "noise"), errors),
    ]
    headline = f"{_ENDINGS[status]} after {trials} trials, in {seconds:.1f} s.{best}"
    return "\n".join([headline, *(f"  {line}".rstrip() for line in lines)])


def parameter_table(found: Sequence[Estimate], given: Mapping[str, float], status: str) -> str:
    """It also has the study's other [parameters], and so can take their place."""
    caution = "" if status == "converged" else " This is only the best point so far."
    lines = [
        f"# {_ENDINGS[status]}.{caution} Use it in place of the study's own table.",
        "[parameters]",
    ]
    fitted = {each.name for each in found}
    lines += [_line(name, value) for name, value in given.items() if name not in fitted]
    for each in found:
        notes = [f"95%: {_interval(each)}"] if each.interval else []
        notes += [f"not identified: {each.reason}"] if each.reason else []
        lines.append(
            f"{_line(each.name, float(f'{each.value:.7g}'))}  # {'; '.join(notes)}".rstrip("# ")
        )
    return "\n".join([*lines, ""])


def _line(name: str, value: float) -> str:
    return tomli_w.dumps({name: value}).strip()


def _interval(estimate: Estimate) -> str:
    """With the digits that it takes to tell its ends apart."""
    if not estimate.interval:
        return "any"
    low, high = estimate.interval
    digits = next((n for n in range(4, 8) if f"{low:.{n - 1}g}" != f"{high:.{n - 1}g}"), 8)
    return f"{low:.{digits}g} to {high:.{digits}g}"
