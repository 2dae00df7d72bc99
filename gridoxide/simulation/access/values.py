"""Checks the numbers that a host hands over."""

import math
from typing import Any

from gridoxide.devices.signals import Signal
from gridoxide.errors import InputError
from gridoxide.times import LATEST_TIME


def _finite(value: Any) -> float | None:
    try:
        return float(value) if math.isfinite(value) else None
    except (TypeError, OverflowError):
        return None


def checked_value(signal: Signal, value: Any) -> float:
    number = _finite(value)
    if number is None:
        raise InputError(f"{signal.name} takes a finite number, and not {value!r:.40}.")
    if signal.boolean and number not in (0, 1):
        raise InputError(f"{signal.name} is a switch, and takes only true (1) or false (0).")
    return number


def checked_name(name: Any) -> str:
    if not isinstance(name, str):
        raise InputError(f'a signal\'s name is text, such as "bus_7.vm", and not {name!r:.40}.')
    return name


def checked_time(time: Any) -> float:
    number = _finite(time)
    if number is None or abs(number) > LATEST_TIME:
        raise InputError(f"a time is a number of seconds up to {LATEST_TIME:g}, not {time!r:.40}.")
    return number
