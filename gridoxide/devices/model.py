"""What every model that a record or a study can name has in common."""

from typing import Any, ClassVar

from gridoxide.language import Wiring
from gridoxide.language.blocks import Blocks


class DeviceModel(Blocks):
    """An element has at most one model in each `role`. With none given, each class is its own."""

    wiring: ClassVar[type[Wiring]]  # what it needs of its element, which also gives its kind
    role: ClassVar[str] = ""
    stage: ClassVar[int] = 0  # an element's models run in this order, and then by name
    writes: ClassVar[str] = ""  # a wire, which an earlier model must have read
    needs: ClassVar[tuple[str, ...]] = ()  # roles without which it can have no effect
    user_names: ClassVar[tuple[str, ...]] = ()  # by which a record may also name it
    reserved: ClassVar[int] = 0  # fields at the head of a record that mean nothing
    beyond_record: ClassVar[tuple[str, ...]] = ()  # last fields that PSS/E's record lacks
    has_record: ClassVar[bool] = True  # if not, only a study can give it
    has_instances: ClassVar[bool] = False  # an element may have several: NAME, NAME_2 and so on
    meanings: ClassVar[dict[str, str]] = {}  # of its variables and inputs, for an FMU's user
    validation: ClassVar[str] = ""  # what it was checked against, for its page in the docs

    @classmethod
    def record_names(cls) -> tuple[str, ...]:
        """Besides its own."""
        return cls.user_names

    @classmethod
    def surplus(cls, fields: tuple[str, ...], id_: str) -> tuple[int, str] | None:
        """Of a record with one field too many: which that is and what it holds, if it is known."""
        return None

    @classmethod
    def place(cls) -> str:
        """Its key among an element's models."""
        return cls.role or cls.__name__

    def has_effect(self, wires: Any) -> bool:
        is_read = not self.writes or (wires.asks_for(self.writes) and not wires.is_set(self.writes))
        roles = {model.role for model in wires.models}
        return isinstance(wires, self.wiring) and is_read and roles.issuperset(self.needs)
