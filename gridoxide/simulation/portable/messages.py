"""The words of the engine's notices and failures, as tables that C can print from."""

import json

import numpy as np

from gridoxide.engine.watch.tables import RUNNING
from gridoxide.simulation.notices import (
    ENDINGS,
    FAILURES,
    LATE_PLAYBACK,
    SUBJECTS,
    WARNINGS,
    is_timed,
    names_of,
)
from gridoxide.system.system import System


class Messages:
    """There is a row of `table` and a format for each kind of notice, and then for each status.

    A row holds the message's first name in `subjects`, and 1 if it has a time. One that has none
    is given once for each subject, so its row also holds the first of its flags for that.
    """

    def __init__(self, system: System):
        self.subjects: list[str] = []
        places = {}
        for subject in SUBJECTS:
            names = names_of(system, subject)
            places[subject] = len(self.subjects), len(names)
            self.subjects += names
        first_failure = max(WARNINGS) + 1
        wordings = WARNINGS | {first_failure + at: each for at, (_, each) in FAILURES.items()}
        self.formats = [""] * (max(wordings) + 1)
        self.table = np.zeros((len(self.formats), 3), np.int32)
        flags = 0
        for row, wording in wordings.items():
            first, count = places[wording.subject]
            self.formats[row] = wording.text.replace("\n", " ")
            self.table[row] = first, is_timed(wording), flags
            flags += 0 if is_timed(wording) else count
        endings = ", ".join(f"[{ending}] = {json.dumps(text)}" for ending, text in ENDINGS.items())
        self.header = (
            f"#define FIRST_FAILURE {first_failure}\n#define WARNED_FLAGS {flags}\n"
            f"#define WATCH_RUNNING {RUNNING}\n#define ENDING_FORMATS {{{endings}}}\n"
        )
        if system.study.playback:
            self.header += f"#define LATE_START_FORMAT {json.dumps(LATE_PLAYBACK)}\n"
