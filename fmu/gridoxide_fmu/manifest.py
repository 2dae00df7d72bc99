"""What an FMU says about itself in its resources. This is a stored format.

The variables are listed, and not derived from the study again, so that a value reference keeps
its meaning if a later release expands a wildcard differently.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field, ValidationError

from gridoxide import InputError
from gridoxide.errors import printable

FORMAT = 1
FILE_NAME = "gridoxide.json"


class Variable(BaseModel):
    name: str
    unit: Annotated[str, AfterValidator(printable)]  # a user's model gives it, and XML holds it
    boolean: bool
    # Only an export needs it, so it is not stored.
    description: str = Field(default="", exclude=True)


class Input(Variable):
    start: float

    @property
    def is_port_power(self) -> bool:
        """Such an input acts at every step: the same power at a new voltage is a new current."""
        return self.name.startswith("port_")

    @property
    def is_of_a_boundary(self) -> bool:
        return self.name.startswith("boundary_")

    def is_left_alone_at(self, value: float) -> bool:
        """Some hosts write the declared start to every input that is not connected. A partner's
        value is meant all the same, and a switch that is held closed must undo no trip."""
        is_meant = self.is_port_power or self.is_of_a_boundary or self.boolean
        return value == self.start and not is_meant


class Parameter(Variable):
    start: float


class _Header(BaseModel):
    """The part that every format has."""

    format: int
    exported_by: str


class Manifest(_Header):
    guid: str
    study: str
    inputs: list[Input]
    outputs: list[Variable]
    parameters: list[Parameter]
    feed_through: bool

    @property
    def variables(self) -> list[Variable]:
        """A variable's value reference is its place in this list."""
        return [*self.inputs, *self.outputs, *self.parameters]


@contextmanager
def blaming_another_release(manifest: Manifest) -> Iterator[None]:
    """The study opened at export, so an installed release that refuses it may be too old."""
    try:
        yield
    except InputError as error:
        if (installed := version("gridoxide-cosim")) == manifest.exported_by:
            raise
        raise InputError(
            f"{error}\nThis FMU comes from gridoxide {manifest.exported_by}, and {installed} is "
            f"installed. Install gridoxide-cosim {manifest.exported_by} or later."
        ) from None


def read_manifest(resources: Path) -> Manifest:
    path = resources / FILE_NAME
    try:
        text = path.read_bytes()
        header = _Header.model_validate_json(text)
        if header.format > FORMAT:
            raise InputError(
                f"this FMU has format {header.format}, and the installed gridoxide reads formats "
                f"up to {FORMAT}.\nInstall gridoxide-cosim {header.exported_by} or later."
            )
        return Manifest.model_validate_json(text)
    except (OSError, ValidationError):
        raise InputError(
            f"{path} is missing or damaged.\nUnpack the FMU again, or export it again."
        ) from None
