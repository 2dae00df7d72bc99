"""What compiled functions may use beyond arithmetic. `lowering` gives these their meaning.

An array in compiled code has only `len` and plain indexing, with no negative indices. The
views below index the same memory in larger items, which support + - * / and abs item by item,
`item[k]`, and the matrix product `@`.

`pairs` and `pair` also work in Python, so a function that needs no more can run there too.
"""

from typing import Any, NoReturn, TypeVar

import numpy as np
from numpy.typing import NDArray

# Devices are evaluated this many at a time. It is fixed, so that memory layout is the same on
# every processor; LLVM splits the vectors where registers are narrower.
LANES = 8

AnyStruct = TypeVar("AnyStruct")


def _compiled_only() -> NoReturn:
    raise TypeError("this operation exists only in compiled code")


def lanes(array: NDArray[np.float64]) -> Any:
    """View as items of `LANES` independent numbers; `@` multiplies lane by lane."""
    _compiled_only()


def narrow_lanes(array: NDArray[np.float64]) -> Any:
    """As `lanes`, but kept in single precision, so that the array holds twice as many."""
    _compiled_only()


def pairs(array: NDArray[np.float64]) -> Any:
    """View as columns of two numbers."""
    return array.reshape(-1, 2)


def blocks(array: NDArray[np.float64]) -> Any:
    """View as 2×2 matrices, stored column by column."""
    _compiled_only()


def part(array: NDArray[np.float64], index: int, count: int) -> NDArray[np.float64]:
    """One of `count` equal parts."""
    _compiled_only()


def after(array: NDArray[np.float64], count: int) -> NDArray[np.float64]:
    """Without its first `count` numbers."""
    _compiled_only()


def pair(first: float, second: float) -> Any:
    """One item of `pairs`."""
    return np.array([first, second])


def block(first: float, second: float, third: float, fourth: float) -> Any:
    """One item of `blocks`."""
    _compiled_only()


def spread(value: float, like: Any) -> Any:
    """An item for the view `like`, with `value` in every position."""
    _compiled_only()


def inverse(item: Any) -> Any:
    """The inverse under `@`."""
    _compiled_only()


def larger(first: Any, second: Any) -> Any:
    """The larger number in each position."""
    _compiled_only()


def all_below(first: Any, second: Any) -> bool:
    """Whether the first is less in every position. False if there is a NaN."""
    _compiled_only()


def where_below(first: Any, second: Any, if_so: Any, if_not: Any) -> Any:
    """Position by position."""
    _compiled_only()


def square_root(item: Any) -> Any:
    _compiled_only()


def evens(first: Any, second: Any) -> Any:
    """Positions 0, 2, 4 and so on, of two items in a row."""
    _compiled_only()


def odds(first: Any, second: Any) -> Any:
    _compiled_only()


def complex_product(first: Any, second: Any) -> Any:
    """Of each two positions, taken as a real and an imaginary part."""
    _compiled_only()


def call(address: Any, struct: object, number: int) -> None:
    """Call the C function `void f(struct *, int64)` at `address`."""
    _compiled_only()


def call_with(address: Any, struct: object, number: int, second: Any, third: Any) -> None:
    """As `call`, with two more arguments. Each is a struct or an integer."""
    _compiled_only()


def struct_at(address: Any, like: AnyStruct) -> AnyStruct:
    """The struct of the same class whose table lies at `address`."""
    _compiled_only()


def array_at(address: Any, length: Any) -> NDArray[np.float64]:
    _compiled_only()


def exchange(array: NDArray[np.int32], index: int, value: int) -> int:
    """Store `value` and return what was there, as one step that orders two threads' memory."""
    _compiled_only()


def watch(array: NDArray[np.int32], index: int) -> int:
    """Read what another thread may be writing, together with all that it wrote before."""
    _compiled_only()
