"""Reads a study, from a file or a dictionary."""

import os
import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from gridoxide.errors import InputError
from gridoxide.study.actions import Action
from gridoxide.study.assignments import assign
from gridoxide.study.files import with_displaced
from gridoxide.study.origin import Origin
from gridoxide.study.problems import describe_problems
from gridoxide.study.schema import VERSION, Study
from gridoxide.study.table import Location


@dataclass(frozen=True)
class Draft:
    """A study as it is written, not yet checked."""

    tables: dict[str, Any]
    origin: Origin


StudySource = str | os.PathLike[str] | Mapping[str, Any] | Draft


def read_draft(source: StudySource, assignments: Sequence[str] = ()) -> Draft:
    """From a file or a dictionary, changed by each `KEY=VALUE` in turn."""
    if isinstance(source, Draft):
        origin, tables = source.origin, _plain(source.tables)
    elif isinstance(source, Mapping):
        origin, tables = Origin(), _plain(source)
    elif isinstance(source, str | os.PathLike):
        origin, tables = Origin(Path(source)), _parse(Path(source), _read(Path(source)))
    else:
        raise InputError(f"a study is a file's path or a dictionary, and not {source!r:.60}.")
    if assignments:
        before = _plain(tables)
        made = (*origin.assignments, *(assign(tables, each) for each in assignments))
        origin = with_displaced(replace(origin, assignments=made), before, tables)
    return Draft(tables, origin)


def load_study(source: StudySource | Study, overrides: Mapping[str, Any] | None = None) -> Study:
    """Read and check a study. An InputError lists all of its problems, one on each line."""
    if isinstance(source, Study):
        assert not overrides, "a study that is checked takes no more changes"
        return source
    draft = read_draft(source)
    written, origin = draft.tables, draft.origin
    if overrides:
        written = _plain(_merged(written, overrides))
        origin = with_displaced(origin, draft.tables, written)
    _refuse_newer_version(origin, written.get("version"))
    try:
        study = Study.model_validate(written, context=origin)
    except ValidationError as error:
        raise _refusal(origin, describe_problems(written, error.errors())) from None
    if conflicts := describe_problems(written, []):
        raise _refusal(origin, conflicts)
    return study


def load_action(written: Any) -> Action:
    """Check an event that comes from a host, and so has no time and no file."""
    if not isinstance(written, dict) or not all(isinstance(key, str) for key in written):
        raise InputError(
            'a command is a table, such as {"type": "unit_trip", "target": "gen_1_1"}.'
        )
    try:
        action = Action.model_validate(written)
    except ValidationError as error:
        raise InputError(" ".join(describe_problems(written, error.errors(), Action))) from None
    if conflicts := describe_problems(written, [], Action):
        raise InputError(" ".join(conflicts))
    return action


def _merged(written: Any, overrides: Any) -> Any:
    """Tables merge key by key. Overrides come last, since the order of [parameters] counts."""
    if not (isinstance(written, dict) and isinstance(overrides, Mapping)):
        return overrides
    kept = {key: value for key, value in written.items() if key not in overrides}
    return kept | {key: _merged(written.get(key), value) for key, value in overrides.items()}


def _plain(value: Any) -> Any:
    """A copy in the types that TOML gives. A key that holds None is left out."""
    if isinstance(value, Mapping):
        return {str(key): _plain(each) for key, each in value.items() if each is not None}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.tolist() if hasattr(value, "tolist") else value  # NumPy's arrays and numbers


def _refusal(origin: Origin, problems: dict[str, Location]) -> InputError:
    lines = (
        f"{origin.of(*at)}{':' * bool(origin.setters(*at[:-1] or at))} {problem}"
        for problem, at in problems.items()
    )
    return InputError("\n".join(lines))


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(
            f"{path}: cannot read the study: {error.strerror}.\nGive the path of a TOML study file."
        ) from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path} line {line}: this is not UTF-8 text.\nSave the study with the UTF-8 encoding."
        ) from None


def _parse(path: Path, text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(_syntax_message(path, text, str(error))) from None


def _syntax_message(path: Path, text: str, complaint: str) -> str:
    # Before Python 3.14, tomllib gives the position only inside its message.
    reason, _, position = complaint.partition(" (at ")
    lines = text.rstrip().split("\n")
    if not position:
        return f"{path}: a value is too large or too deeply nested to read.\nRemove it."
    numbered = re.match(r"line (\d+)", position)
    number = min(int(numbered[1]), len(lines)) if numbered else len(lines)
    line = lines[number - 1]
    cure = _syntax_cure(path, reason, line)
    # Quoted by repr, which shows what an editor hides, such as a no-break space.
    return f"{path} line {number}: {line[:80]!r} is not valid TOML ({reason}).\n{cure}"


def _syntax_cure(path: Path, reason: str, line: str) -> str:
    if path.suffix.lower() in (".raw", ".dyr", ".m"):
        return "Give a study file, which names this case file in its [grid] table."
    if "\\" in line:
        return "Write paths with forward slashes, or in single quotes."
    if reason.startswith("Cannot"):
        return "Give each key and table once; only tables in [[double brackets]] repeat."
    return (
        'Write key = value, with text in "straight quotes", numbers like 0.5, true and false in '
        "lower case, and every bracket closed."
    )


def _refuse_newer_version(origin: Origin, version: object) -> None:
    # Reported alone: this release cannot judge the other keys of a newer file.
    if isinstance(version, int) and version > VERSION:
        raise InputError(
            f"{origin.of('version')} key 'version': the study is version {version}, but this "
            f"release reads only version {VERSION}.\nUpgrade gridoxide."
        )
