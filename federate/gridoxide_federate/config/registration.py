"""Gives a joined federate what its config says beyond the study's tables."""

import json

from gridoxide import InputError
from gridoxide_federate.broker.c_api import HelicsError, call
from gridoxide_federate.broker.library import lib
from gridoxide_federate.shared.context import Context


def complete_interfaces(context: Context) -> None:
    """Adds a config's options, filters and aliases, once publications and endpoints exist."""
    federate, config = context.helics.handle, context.config
    interfaces = config.interfaces
    try:
        for part in interfaces.for_helics:
            call(
                lib.helicsFederateRegisterInterfaces,
                federate,
                json.dumps(part, default=str).encode(),
            )
        for name, options in interfaces.options:
            publication = call(lib.helicsFederateGetPublication, federate, name.encode())
            for option in options.items():
                call(lib.helicsPublicationSetOption, publication, *option)
        for name, side, filter_ in interfaces.filters:
            endpoint = call(lib.helicsFederateGetEndpoint, federate, name.encode())
            add = getattr(lib, f"helicsEndpointAdd{side.title()}Filter")
            call(add, endpoint, filter_.encode())
    except HelicsError as error:
        raise InputError(f"{config.path}: HELICS refuses it: {error}.\nCorrect it.") from None
    for kind, name, alias in interfaces.aliases:
        if not context.is_claimed(kind, alias):
            call(lib.helicsFederateAddAlias, federate, name.encode(), alias.encode())
