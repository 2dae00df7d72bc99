"""The network between the PMUs of study.toml and the estimator. It drops some frames, and delays
the others by different times. It also prints what the estimator says of one rotor, as JSON.

Usage: python network.py BROKER_ADDRESS LONGEST_LATENCY_IN_SECONDS SHARE_DROPPED
"""

import json
import sys

import helics as h

END = 8.0  # s

broker, latency, dropped = sys.argv[1], float(sys.argv[2]), float(sys.argv[3])
info = h.helicsCreateFederateInfo()
info.core_init = f"--broker={broker} --local_interface=127.0.0.1"
federate = h.helicsCreateCombinationFederate("network", info)

drop = h.helicsFederateRegisterFilter(federate, h.HELICS_FILTER_TYPE_RANDOM_DROP, "drop")
h.helicsFilterSet(drop, "prob", dropped)
delay = h.helicsFederateRegisterFilter(federate, h.HELICS_FILTER_TYPE_RANDOM_DELAY, "delay")
h.helicsFilterSetString(delay, "distribution", "uniform")
h.helicsFilterSet(delay, "min", 0.0)
h.helicsFilterSet(delay, "max", latency)
for each in (drop, delay):
    h.helicsFilterAddSourceTarget(each, "grid/pmu")

angle = federate.register_subscription("estimator/gen_1_1.delta", "deg")
bound = federate.register_subscription("estimator/gen_1_1.delta.bound", "deg")

federate.enter_executing_mode()
while (now := federate.request_time(END)) < END:  # each estimate interrupts the request
    if angle.is_updated():
        print(json.dumps({"t": now, "angle": angle.double, "bound": bound.double}), flush=True)
federate.disconnect()
