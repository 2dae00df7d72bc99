"""The text of a HELICS partner for a first study, and of the runner that starts the two."""

import json
import shlex
import sys

from gridoxide.cli.demo.processes import LOOPBACK, broker_program
from gridoxide.cli.init.files import as_argument
from gridoxide.cli.init.study_text import PARTNERS_KEY, Plan

_PORT = 23404  # HELICS's own default for zmq
_ADDRESS = f"{LOOPBACK}:{_PORT}"
_PARTNER = '''\
"""A HELICS partner for the grid: a load that switches on, and gives way when the frequency falls.

Put your own model in `power`. Each exchange is printed as a line of CSV.
The broker's address may be given as an argument.
"""

import sys
import tomllib
from pathlib import Path

import helics as h

STUDY = Path(__file__).with_name({study!r})
SIZE = {size!r}  # MW
SWITCH_ON = 5.0  # s
NOMINAL = {frequency!r}  # Hz


def power(time: float, frequency: float, voltage: float) -> float:
    """MW drawn at {bus}, from the time in s, the frequency in Hz and the voltage in pu."""
    if time < SWITCH_ON:
        return 0.0
    share = 1 + (frequency - NOMINAL) / 0.5  # all of it is gone 0.5 Hz below nominal
    return SIZE * min(max(share, 0.0), 1.0)


study = tomllib.loads(STUDY.read_text(encoding="utf-8-sig"))
end, exchange = study["solver"]["end"], study["interface"]["exchange"]

broker = sys.argv[1] if sys.argv[1:] else "{address}"
info = h.helicsCreateFederateInfo()
h.helicsFederateInfoSetCoreTypeFromString(info, "zmq")
h.helicsFederateInfoSetCoreInitString(info, f"--broker={{broker}} --local_interface={loopback}")
# With this flag, a request for the time t returns once the grid has published its values of t.
h.helicsFederateInfoSetFlagOption(info, h.HELICS_FLAG_WAIT_FOR_CURRENT_TIME_UPDATE, True)
h.helicsFederateInfoSetFlagOption(info, h.HELICS_FLAG_UNINTERRUPTIBLE, True)
federate = h.helicsCreateValueFederate("partner", info)

# The grid publishes each of the study's outputs as grid/NAME.
frequency = h.helicsFederateRegisterSubscription(federate, "grid/system.freq", "Hz")
voltage = h.helicsFederateRegisterSubscription(federate, "grid/{bus}.vm")
# The study subscribes to this key, under [helics.subscribe].
load = h.helicsFederateRegisterGlobalTypePublication(federate, "{key}", "double", "MW")

h.helicsFederateEnterExecutingMode(federate)
print("t,frequency,voltage,load")
for count in range(1, round(end / exchange) + 1):
    time = round(count * exchange, 9)
    h.helicsFederateRequestTime(federate, time)
    seen = h.helicsInputGetDouble(frequency), h.helicsInputGetDouble(voltage)
    drawn = power(time, *seen)
    if time < end:  # the grid leaves at its end
        h.helicsPublicationPublishDouble(load, drawn)
    print(time, *seen, drawn, sep=",")
h.helicsFederateDisconnect(federate)
'''


def partner_text(plan: Plan) -> str:
    return _PARTNER.format(
        study=plan.files.study.name,
        size=plan.interface.load_mw,
        frequency=plan.grid.frequency,
        bus=plan.load_bus,
        key=PARTNERS_KEY,
        address=_ADDRESS,
        loopback=LOOPBACK,
    )


def runner_text(plan: Plan) -> str:
    """It names this installation's programs in full, so that it needs nothing on PATH."""
    files, python = plan.files, shlex.quote(sys.executable)
    study, out = as_argument(files.study.name), as_argument(files.beside("_grid.csv").name)
    broker = shlex.quote(broker_program())
    commands = {
        "broker": f"{broker} -f2 --local_interface={LOOPBACK} --port={_PORT}",
        "grid": f"{python} -m gridoxide federate {study} --broker {_ADDRESS} --out {out}",
        "partner": f"{python} {as_argument(files.partner.name)} {_ADDRESS}",
    }
    federates = [
        {"name": name, "directory": ".", "host": "localhost", "exec": command}
        for name, command in commands.items()
    ]
    return json.dumps({"name": files.study.stem, "federates": federates}, indent=2) + "\n"
