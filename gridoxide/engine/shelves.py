"""The large saved arrays that most steps leave alone, so that a checkpoint need not copy them.

Whatever writes to one of them must set its shelf's flag in `Engine.changed`.
"""

FACTORS, GRID, INPUTS, SHELVES = range(4)

FIELDS = {
    FACTORS: (
        *(f"factors_{name}" for name in ("outer_values", "inner_values", "inner_rough", "handed")),
        "system_inner",
        "growth_voltages",
    ),
    GRID: (
        *(f"system_{name}" for name in ("segment", "kept", "boundary", "boundary_rhs")),
        *(
            f"network_{name}"
            for name in ("entries", "connected", "live", "fault", "stepped", "held")
        ),
        *(f"branches_{name}" for name in ("two_port", "end_closed", "closed", "tap")),
        *(f"loads_{name}" for name in ("online", "size", "shed", "dropped", "admittance")),
        "devices_parameters",
        "equations_time_constant",
        "network_is_negative",
        "ranges_told_voltage",
        "watch_stepped_down",
        # Only a start writes these.
        "fixed_outputs",
        "loads_demand",
        "network_starting_load",
        "network_inverse_start_vm_squared",
        "watch_recovery_start_vm",
    ),
    INPUTS: ("inputs_held", "ramps_of_input", "predictor_last_jump", "predictor_next_jump"),
}
