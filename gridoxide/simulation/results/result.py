"""`Result`: a run's rows in memory, with what an engineer wants to do with them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from gridoxide.devices.signals import matcher
from gridoxide.errors import InputError, suggestion
from gridoxide.language.trace import Values
from gridoxide.simulation.results.units import usual_unit

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

    from gridoxide.simulation.plots.sketch import Sketch

_VALUES_AT_ONCE = 4_000_000  # so that a plot never copies a whole large result


class Result:
    """A row for every step, and two (before, after) at an event."""

    def __init__(
        self,
        names: Sequence[str],
        rows: Values,
        summary: dict[str, Any],
        *,
        units: Mapping[str, str] | None = None,
        source: str = "",
        sketch: "Sketch | None" = None,
    ):
        self.t: Values = rows[:, 0]
        self.names = tuple(names)
        self.summary = summary
        self.units = {name: (units or {}).get(name, usual_unit(name)) for name in names}
        self._rows, self._source, self._sketch = rows, source, sketch
        self._column = {name: column for column, name in enumerate(names, start=1)}

    @property
    def stability(self) -> dict[str, Any] | None:
        """The verdict and its figures. None for a result that was read from a file."""
        return self.summary.get("stability")

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and bool(_matching(name, self._column))

    def __getitem__(self, name: str) -> Values:
        """One output; or, for a pattern with `*`, a column for each of `matching(pattern)`."""
        if name == "t":
            return self.t
        columns = [self._column[each] for each in self.matching(name)]
        return self._rows[:, columns if "*" in name else columns[0]]

    def matching(self, *patterns: str) -> tuple[str, ...]:
        """The recorded names that these names or patterns stand for. With none, all of them."""
        return _selected(patterns, self._column)

    def to_pandas(self, *patterns: str) -> "DataFrame":
        """A copy, indexed by `t`, which repeats at an event. `attrs["units"]` has the units."""
        from pandas import DataFrame, Index

        names = self.matching(*patterns)
        values = self._rows.take([self._column[name] for name in names], axis=1)
        frame = DataFrame(values, Index(self.t, name="t", copy=True), list(names), copy=False)
        frame.attrs["units"] = {name: self.units[name] for name in names}
        return frame

    def plot(self, *patterns: str) -> "Figure":
        """The plot of `gridoxide run --plot`, or only the curves that `patterns` match."""
        from matplotlib import pyplot

        from gridoxide.simulation.plots.drawing import draw

        sketch = self._sketch_of(patterns)
        figure = draw(sketch, pyplot.figure())
        if "inline" in pyplot.get_backend():
            pyplot.close(figure)  # or a notebook would show it twice
        return figure

    def _sketch_of(self, patterns: Sequence[str]) -> "Sketch":
        from gridoxide.simulation.plots.outputs import OutputPanels
        from gridoxide.simulation.plots.sketch import sketch_file

        sketch = self._sketch or sketch_file(self._source, self.units, self._rows)
        drawn = {name: None for panel in sketch.panels for name in panel.names}
        chosen = set(_selected(patterns, self._column | drawn))
        if not chosen:
            raise InputError("there is nothing to plot. List outputs under [interface] outputs.")
        outputs = OutputPanels(self.units, drawn.keys() | (self._column.keys() - chosen))
        count = 1 + _VALUES_AT_ONCE // self._rows.shape[1]
        for first in range(0, len(self._rows), count):
            outputs(self._rows[first : first + count])
        kept = [panel.only(chosen) for panel in sketch.panels if chosen.intersection(panel.names)]
        return replace(sketch, panels=kept).with_outputs(outputs.panels())

    def __repr__(self) -> str:
        from gridoxide.simulation.results.views import as_text

        return as_text(self)

    def _repr_html_(self) -> str:
        from gridoxide.simulation.results.views import as_html

        return as_html(self)


def _matching(pattern: str, names: Mapping[str, Any]) -> list[str]:
    """As in a study: element and attribute match apart, and `gen_*` takes every attribute."""
    if "*" not in pattern:
        return [pattern] if pattern in names else []
    elements, dot, attributes = pattern.partition(".")
    element, attribute = matcher(elements), matcher(attributes if dot else "*")
    parts = (name.partition(".") for name in names)
    return ["".join(p) for p in parts if element.fullmatch(p[0]) and attribute.fullmatch(p[2])]


def _selected(patterns: Iterable[str], names: Mapping[str, Any]) -> tuple[str, ...]:
    chosen: list[str] = []
    for pattern in patterns:
        if not (isinstance(pattern, str) and (found := _matching(pattern, names))):
            problem = "matches nothing that was" if "*" in str(pattern) else "was not"
            raise InputError(
                f"'{pattern}' {problem} recorded.{suggestion(str(pattern), names)} "
                "List it under [interface] outputs."
            )
        chosen += found
    return tuple(dict.fromkeys(chosen) or names)
