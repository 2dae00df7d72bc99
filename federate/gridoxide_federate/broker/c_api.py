"""Calls HELICS's C interface, which is faster than its Python one, and raises its errors."""

from typing import Any

from gridoxide import GridoxideError
from gridoxide_federate.broker.library import ffi

SHUT_DOWN = "the federation was shut down"


class HelicsError(GridoxideError):
    """An error that HELICS has reported."""


def text(pointer: Any) -> str:
    return str(ffi.string(pointer).decode(errors="replace"))


def call(function: Any, *arguments: Any) -> Any:
    error = ffi.new("HelicsError *")
    result = function(*arguments, error)
    check(error)
    return result


def check(error: Any) -> None:
    if error.error_code:
        raise HelicsError(text(error.message).strip() or f"error {error.error_code}")
