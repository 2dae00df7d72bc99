"""The federate's own warnings, which go to the log and to the summary."""

import logging
from collections import Counter

MOST_WARNINGS = 5  # on one subject, since a partner may repeat a mistake at every exchange


class Warnings:
    def __init__(self) -> None:
        self.messages: list[str] = []
        self._counts: Counter[str] = Counter()

    def warn(self, message: str, subject: str | None = None) -> None:
        if subject is not None:
            self._counts[subject] += 1
            if self._counts[subject] > MOST_WARNINGS:
                return
            if self._counts[subject] == MOST_WARNINGS:
                message += " More of these will pass in silence."
        self.messages.append(message)
        logging.getLogger("gridoxide").warning("%s", message)
