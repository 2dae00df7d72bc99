"""Where the parts of the block's icon lie: inputs down the left, and outputs down the right."""

from collections.abc import Sequence

_PITCH = 40
_LETTER = 12  # the width that a label needs for each letter
_PYLON_ROOM = 45
_PYLON = [
    [(-24, -60), (-7, 10), (-5, 46), (0, 60), (5, 46), (7, 10), (24, -60)],
    [(-24, -60), (16, -28), (-11, -8), (7, 10), (-7, 10), (11, -8), (-16, -28), (24, -60)],
    [(-34, 4), (-34, 14), (34, 14), (34, 4)],
    [(-34, 14), (-6, 24), (6, 24), (34, 14)],
    [(-26, 28), (-26, 38), (26, 38), (26, 28)],
    [(-26, 38), (-5, 46), (5, 46), (26, 38)],
]


class Icon:
    """Each place is a Modelica array of points. A `side` is -1 for left, and 1 for right."""

    def __init__(self, inputs: Sequence[str], outputs: Sequence[str]):
        longest = max(map(len, [*inputs, *outputs]))
        # Whole tens, so that connectors lie on an editor's grid.
        self._right = round(_PYLON_ROOM + _LETTER * longest + 5, -1)
        self._top = top = max(80, _PITCH * max(len(inputs), len(outputs)) // 2)
        self.frame = _points((-self._right, -top), (self._right, top))
        self.title = _points((-self._right, top + 5), (self._right, top + 35))
        self.pylon = [_points(*line) for line in _PYLON]

    def connector(self, side: int, row: int, rows: int) -> str:
        x, y = side * (self._right + 10), _height(row, rows)
        return _points((x - 10, y - 10), (x + 10, y + 10))

    def label(self, side: int, row: int, rows: int) -> str:
        left, right = sorted([side * _PYLON_ROOM, side * (self._right - 5)])
        y = _height(row, rows)
        return _points((left, y - 8), (right, y + 8))


def _height(row: int, rows: int) -> int:
    return _PITCH * (rows - 1 - 2 * row) // 2


def _points(*points: tuple[int, int]) -> str:
    return "{" + ", ".join(f"{{{x}, {y}}}" for x, y in points) + "}"
