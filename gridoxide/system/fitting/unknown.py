"""DYR records of models that gridoxide does not have."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

from gridoxide.devices.warnings import Warnings
from gridoxide.errors import InputError, listing, suggestion
from gridoxide.formats import DyrRecord
from gridoxide.system.fitting.user_models import Library

_NO_EQUIPMENT = {
    "ANDES's events are left out (give them as [[event]])": "TOGGLE TOGGLER FAULT ALTER",
    "output channels are left out (name signals under [interface])": (
        "CHAN VOLMAG BUSFRQ FLOW FLOW1 FLOW3 GENTMC GENTMZ RELAY2 RELAY3 SYSANG RELANG"
    ),
}
# How the names in PSS/E's library start. The first role that matches is taken.
_NAME_STARTS = {
    "stabiliser": r"PSS|STAB|OSTAB|IEEEST|IEE2ST|ST2CUT|IVOST|PTIST|BEPSST",
    "voltage compensator": r"COMP|REMCMP|IEEEVC|CCOMP",
    "over-excitation limiter": r"MAXEX|OE[LX]|BASOEL",
    "under-excitation limiter": r"MNLEX|UEL",
    "exciter": (
        r"ES[ADSU]|EX(?!TL)|[AD]C[0-9]|ST[0-9]|IEE+[TX]|URST|REX|BBSEX|CELIN|EMAC|SCRX|SEXS|IVOEX"
    ),
    "governor": r"\w*GO|GAST|IEEEG|WSIEG|WPID|WSHY|BBG|CRCMG|HYG|TWDM|URGS|URCSCT|TURCZT",
    "machine": r"GEN|CGEN|CIMTR|REG[CF]|WT[0-9]G|PVG|DER|CSVG|CSTAT",
    "electrical controller": r"REEC|WT[0-9]E|PVE",
    "plant controller": r"REPC|PLNT",
    "link model": r"CDC|MTDC|VSC|CHVDC|CHIGAT",
    "load model": r"CIM|CMLD|CLOD|ACMT|IEEL|LDFR|EXTL",
}
_ROLE_BY_IC = {
    "1": "machine",
    "2": "voltage compensator",
    "3": "stabiliser",
    "4": "exciter",
    "5": "governor",
    "9": "under-excitation limiter",
    "10": "over-excitation limiter",
    "101": "machine",
    "102": "electrical controller",
    "107": "plant controller",
}


class UnsupportedModels(InputError):
    """Records that cannot be read. `models` are their names, as ignore_models takes them."""

    def __init__(self, message: str, models: Iterable[str] = ()):
        super().__init__(message)
        self.models = list(dict.fromkeys(models))


def stated_role(record: DyrRecord) -> str:
    """What a user model's header says that it is."""
    if record.model == "USRLOD":
        return "load model"
    return _ROLE_BY_IC.get("".join(record.fields[1:2]), "") if record.model == "USRMDL" else ""


def only_equipment(
    records: list[DyrRecord], library: Library, warnings: Warnings
) -> list[DyrRecord]:
    texts = {name: text for text, names in _NO_EQUIPMENT.items() for name in names.split()}
    kept = []
    for record in records:
        if record.model in texts and record.model not in library:
            text = f"{record.path.name}: {texts[record.model]}"
            warnings.repair(f"{record.model} (line {record.line})", text)
        else:
            kept.append(record)
    return kept


def refuse_unknown(records: list[DyrRecord], library: Library, roles: Mapping[int, str]) -> None:
    """`roles` holds what is stated of a record, by its line."""
    unknown: defaultdict[str, list[int]] = defaultdict(list)
    for record in records:
        if record.model not in library:
            unknown[record.model].append(record.line)
    if not unknown:
        return
    table = [f"{records[0].path.name} uses models that gridoxide does not have:"]
    for model, lines in unknown.items():
        plural = "s" * (len(lines) > 1)
        found = f"{len(lines)} record{plural}, on line{plural} {listing([*map(str, lines)])}"
        table.append(f"  {model}: {found}.{_nearest(model, roles[lines[0]], library)}")
    names = ", ".join(f'"{model}"' for model in unknown)
    table.append(f"Replace them, or leave them out with ignore_models = [{names}] under [grid].")
    raise UnsupportedModels("\n".join(table), unknown)


def _nearest(name: str, role: str, library: Library) -> str:
    """Of the same role. A name that tells none may only be a slip of the pen."""
    role = role or next((each for each, start in _NAME_STARTS.items() if re.match(start, name)), "")
    known = [each for each, model in library.items() if model.has_record]
    if not role:
        return suggestion(name, known, likeness=0.8)
    return suggestion(name, [each for each in known if library[each].role == role])
