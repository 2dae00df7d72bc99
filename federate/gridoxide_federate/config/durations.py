"""Reads a time such as "20 ms" with HELICS's own loader, which knows all its forms."""

import json
from typing import Any
from uuid import uuid4

from gridoxide_federate.broker.c_api import call
from gridoxide_federate.broker.library import ffi, lib


def seconds(written: Any) -> float:
    """The time in seconds. Only a federate can run the loader, so this makes one, in process."""
    name, quiet = f"gridoxide_{uuid4().hex}", "--loglevel=no_print"
    settings = {"period": written, "coretype": "inproc", "corename": f"{name}_core"}
    config = json.dumps(settings | {"name": name, "coreinitstring": f"--broker={name} {quiet}"})
    broker = call(lib.helicsCreateBroker, b"inproc", name.encode(), quiet.encode())
    try:
        federate = call(lib.helicsCreateValueFederateFromConfig, config.encode())
        period = call(lib.helicsFederateGetTimeProperty, federate, lib.HELICS_PROPERTY_TIME_PERIOD)
        lib.helicsFederateDestroy(federate)
    finally:
        lib.helicsBrokerDisconnect(broker, ffi.NULL)
        lib.helicsBrokerFree(broker)
    return float(period)
