"""How a `Result` shows itself at a prompt and in a notebook."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from typing import TYPE_CHECKING

import numpy as np

from gridoxide.simulation.verdict import describe

if TYPE_CHECKING:
    from gridoxide.simulation.results.result import Result

_MOST_ITEMS = 12  # in a list or a table
_MOST_LETTERS = 400  # of a warning, which may name thousands of elements


def as_text(result: "Result") -> str:
    headline = f" {describe(result.stability)[0]}" if result.stability else ""
    return f"<{_extent(result)}{headline}>"


def as_html(result: "Result") -> str:
    parts = [f"<p>{escape(_extent(result))}</p>"]
    if result.stability:
        headline, *figures = describe(result.stability)
        parts += [f"<p><b>{escape(headline)}</b></p>", _list("", figures)]
    happenings = result._sketch.happenings if result._sketch else []
    parts.append(
        _list("What happened:", [f"{round(h.time, 5):.12g} s: {h.text}" for h in happenings])
    )
    parts.append(_list("Warnings:", result.summary.get("warnings", [])))
    if result.names and len(result.t):
        head = _row("th", ("outputs", "count", "unit", "least", "at", "greatest", "at"))
        parts.append(
            f"<table>{head}{''.join(_row('td', each) for each in _ranges(result))}</table>"
        )
    # Otherwise a notebook would set the text between two dollar signs as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _extent(result: "Result") -> str:
    source = f" of {result._source}" if result._source else ""
    span = f", from {result.t[0]:g} to {result.t[-1]:g} s" if len(result.t) else ""
    status = result.summary.get("status", "completed")
    ending = "" if status == "completed" else f", where it stopped ({status})"
    return f"Result{source}: {len(result.names):,} outputs, {len(result.t):,} rows{span}{ending}."


def _list(title: str, texts: Sequence[str]) -> str:
    shown = [text[:_MOST_LETTERS] + "..." * (len(text) > _MOST_LETTERS) for text in texts]
    if len(texts) > _MOST_ITEMS:
        shown[_MOST_ITEMS:] = [f"and {len(texts) - _MOST_ITEMS:,} more"]
    items = "".join(f"<li>{escape(text)}</li>" for text in shown)
    return f"{title}<ul>{items}</ul>" if texts else ""


def _row(tag: str, cells: Iterable[object]) -> str:
    return f"<tr>{''.join(f'<{tag}>{escape(str(cell))}</{tag}>' for cell in cells)}</tr>"


def _ranges(result: "Result") -> Iterator[tuple[object, ...]]:
    """A row for each pattern, such as bus_*.vm."""
    groups = defaultdict(list)
    for column, name in enumerate(result.names):
        element, _, attribute = name.partition(".")
        groups[f"{element.partition('_')[0]}_*.{attribute}", result.units[name]].append(column)
    least, most = (bound.reduce(result._rows[:, 1:]) for bound in (np.fmin, np.fmax))
    for (pattern, unit), columns in list(groups.items())[:_MOST_ITEMS]:
        low, high = columns[least[columns].argmin()], columns[most[columns].argmax()]
        owners = [result.names[column].partition(".")[0] for column in (low, high)]
        name = pattern if len(columns) > 1 else result.names[low]
        shown_unit = "on or off" if unit == "" else unit or "not known"
        ends = f"{least[low]:.5g}", owners[0], f"{most[high]:.5g}", owners[1]
        yield name, len(columns), shown_unit, *ends
    if len(groups) > _MOST_ITEMS:
        yield (f"and {len(groups) - _MOST_ITEMS:,} more",)
