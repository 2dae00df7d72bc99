"""A portable system with changed parameters is the one that a study with those values builds."""

import numpy as np
import pytest

from gridoxide import InputError
from gridoxide.native.structs import flat_fields
from gridoxide.simulation.portable import tuning
from gridoxide.simulation.portable.image import Image
from gridoxide.study import load_study
from gridoxide.system.fitting.changes import find_parameters
from gridoxide.system.system import System


def build(study, parameters):
    system = System(load_study(study, {"parameters": parameters}))
    return system, Image(system, system.memory.saved.copy())


def arrays_of(engine):
    named = zip(flat_fields(type(engine)), engine.leaves(), strict=True)
    return {name: vars(owner)[field] for (name, _), (owner, field, _) in named}


def nudged(device):
    """Each parameter that export accepts, moved by 1% in a direction that is allowed."""
    values, unfit = device._starts.copy(), dict(device.unfit())
    for at, each in enumerate(device.chosen):
        for share in () if each.name in unfit else (0.01, -0.01):
            trial = values.copy()
            trial[at] += share * (abs(values[at]) or 1)
            if not device._objection(trial):
                values = trial
                break
    return values


@pytest.mark.parametrize(
    "case", ["degov_delay", "esst4b_fault", "ggov1_fault", "ieee14_esac1a_gast", "rena_freq_flag"]
)
def test_every_accepted_parameter_reaches_all_that_it_should(case, reference):
    study = reference / "trajectories" / case / "study.toml"
    system, image = build(study, {})
    names = [each.name for each in find_parameters("gen_*.*.*", system.case)]
    tuned, changed = arrays_of(image.engine), {}
    for (group, member), chosen in tuning._find(system, names).items():
        device = tuning._Device(image.engine, system.groups[group], member, chosen)
        values = nudged(device)
        moved = np.flatnonzero(values != device._starts)
        changed |= {chosen[at].name: float(values[at]) for at in moved}
        written = device.function.call([values])[1].full().ravel()
        for (field, index), value in zip(device.places, written, strict=True):
            tuned[field][index] = value
    assert len(names) / 3 < len(changed) < len(names)

    rebuilt, other = build(study, changed)
    assert [g.kernels.key for g in rebuilt.groups] == [g.kernels.key for g in system.groups]
    # Spare lanes repeat a device, and nothing reads their results.
    used = np.concatenate(
        [each.slots("data", range(each.kernels.heights["data"])).ravel() for each in system.groups]
    )
    fields = [
        each.slots("parameters", row)
        for each in system.groups
        for row, key in enumerate(each.trace.parameters)
        if key in each.tuning.fields
    ]
    parts = {"devices_data": used, "devices_parameters": np.concatenate(fields)}
    for field, expected in arrays_of(other.engine).items():
        part = parts.get(field, slice(None))
        if field not in ("memories_times", "memories_values"):  # empty, and sized by the delays
            np.testing.assert_allclose(
                tuned[field][part], expected[part], 1e-9, 1e-9, err_msg=field
            )


def test_a_limit_that_the_start_has_widened_is_refused(configs):
    system, image = build(configs / "kundur" / "fault.toml", {"gen_1_1.tgov1.vmax": 0.5})
    with pytest.raises(InputError, match=r"widened to the start: gen_1_1\.tgov1\.vmax\.\n"):
        tuning.Tuning(system, image, ["gen_1_1.tgov1.vmax", "gen_2_1.tgov1.vmax"])
