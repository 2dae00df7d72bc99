"""The place of each of the engine's fields in its table, by a name such as `clock_time`."""

from gridoxide.engine.state import Engine
from gridoxide.native.structs import flat_fields

FIELD_PLACES = {name: place for place, (name, _) in enumerate(flat_fields(Engine))}
