"""Complex numbers, as pairs."""

from typing import Any

from gridoxide.native import Floats, compiled, evens, lanes, odds, pair


@compiled
def times(first: Any, second: Any) -> Any:
    return first[0] * second + first[1] * (pair(second[1], second[0]) * pair(-1.0, 1.0))


@compiled
def conjugate(number: Any) -> Any:
    return pair(number[0], -number[1])


@compiled
def square_of(number: Any) -> Any:
    """Of its magnitude."""
    return number[0] * number[0] + number[1] * number[1]


@compiled
def size_of(number: Any) -> float:
    # Unlike math.sqrt, a power also takes the numbers by which outputs are differentiated.
    size: float = square_of(number) ** 0.5
    return size


@compiled
def squares_in(numbers: Floats, row: int) -> Any:
    """The squared magnitudes of `LANES` complex numbers, from number `row`·`LANES` on."""
    first, second = lanes(numbers)[2 * row], lanes(numbers)[2 * row + 1]
    first, second = first * first, second * second
    return evens(first, second) + odds(first, second)


@compiled
def unit_at(angle: Any) -> Any:
    """Of magnitude 1, to 1e-13 within a turn.

    Arithmetic alone gives the same bits in every host, and takes numbers that carry slopes.
    """
    small = angle * (1.0 / 256)
    square = small * small
    cosine = 1.0 - square / 2 * (1.0 - square / 12 * (1.0 - square / 30))
    sine = small * (1.0 - square / 6 * (1.0 - square / 20 * (1.0 - square / 42)))
    for _ in range(8):
        cosine, sine = cosine * cosine - sine * sine, 2.0 * sine * cosine
    return pair(cosine, sine)


@compiled
def quotient(first: Any, second: Any) -> Any:
    return times(first, conjugate(second)) * (1.0 / square_of(second))
