"""The files that `init` writes: their names, and how they name each other."""

import os
import shlex
from dataclasses import dataclass
from pathlib import Path

from gridoxide.errors import InputError
from gridoxide.overwriting import refuse_overwriting


@dataclass(frozen=True)
class Files:
    study: Path
    has_partner: bool

    @property
    def schema(self) -> Path:
        """The studies of one folder share it."""
        return self.study.with_name("gridoxide.schema.json")

    @property
    def partner(self) -> Path:
        return self.beside("_partner.py")

    @property
    def runner(self) -> Path:
        return self.beside("_runner.json")

    def beside(self, ending: str) -> Path:
        return self.study.with_name(self.study.stem + ending)

    def check(self, inputs: list[Path | None], force: bool) -> None:
        from gridoxide.study.files import UNWRITABLE

        if self.study.suffix.lower() != ".toml" or UNWRITABLE.search(self.study.name):
            raise InputError(f"--out {self.study}: give a plain name that ends in .toml.")
        for path in (self.path_to(each) for each in inputs if each):
            if "\\" in path or UNWRITABLE.search(path):
                raise InputError(f"a study cannot name {path!r}. Rename that file or folder.")
        own = {"--out": self.study}
        if self.has_partner:
            own |= {"the partner": self.partner, "the runner": self.runner}
        refuse_overwriting(own | {"the schema": self.schema}, inputs)
        if not force and (there := [str(each) for each in own.values() if os.path.lexists(each)]):
            raise InputError(
                f"{' and '.join(there)} would be overwritten.\n"
                "Give --out another name, or add --force."
            )

    def path_to(self, file: Path) -> str:
        """As the study names it: from its own folder, unless the two share only the root."""
        folder, file = self.study.parent.resolve(), file.parent.resolve() / file.name
        if folder.parts[:2] != file.parts[:2]:
            return file.as_posix()
        relative = Path(os.path.relpath(file, folder)).as_posix()
        return f"./{relative}" if relative == "typical" else relative


def as_argument(path: Path | str) -> str:
    """For a command that the user will paste."""
    return shlex.quote(f"./{path}" if str(path).startswith("-") else str(path))
