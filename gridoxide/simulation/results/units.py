"""The units of outputs, by their names alone, for a file that does not hold them."""

NAMED_BY_USERS = "block_", "controller_"  # the elements whose attributes may mean anything
_UNIT_OF = {
    attribute: unit
    for unit, attributes in {
        "pu": "vm omega efd pm ratio vref_start r_from x_from z_from r_to x_to z_to",
        "rad": "va delta alpha gamma",
        "Hz": "freq",
        "Hz/s": "rocof",
        "MW": "p p_from p_to p_drawn p_load p_gen interchange ace p_min p_max p_start pref_start",
        "Mvar": "q q_from q_to q_drawn q_load q_gen qref_start",
        "MVA": "base_mva",
        "kV": "base_kv vdc_from vdc_to",
        "kA": "i_from i_to idc",
        "1": "connected state area",
        "": "in_service tripped",
    }.items()
    for attribute in attributes.split()
}


def usual_unit(name: str) -> str | None:
    """Empty for a switch. None for a model's own variable, whose unit only its model knows."""
    element, _, attribute = name.partition(".")
    if attribute.endswith(".tripped") and not element.startswith("block_"):
        return ""
    return None if element.startswith(NAMED_BY_USERS) else _UNIT_OF.get(attribute)
