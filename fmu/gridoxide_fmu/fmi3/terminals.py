"""Writes terminalsAndIcons.xml, which groups each port's variables into one connector."""

from collections import defaultdict
from xml.etree.ElementTree import Element, SubElement

from gridoxide_fmu.description import as_xml
from gridoxide_fmu.fmi3.variables import Variables


def terminal_files(variables: Variables) -> dict[str, bytes]:
    """None if no port has a variable."""
    ports = defaultdict(list)
    for entry in variables.entries:
        port, _, member = entry.name.partition(".")
        if port.startswith("port_"):
            ports[port].append(member)
    if not ports:
        return {}
    root = Element("fmiTerminalsAndIcons", fmiVersion="3.0")
    terminals = SubElement(root, "Terminals")
    for port, members in ports.items():
        # A "bus" may be joined to a partner that has only some of its members.
        terminal = SubElement(
            terminals,
            "Terminal",
            name=port,
            matchingRule="bus",
            terminalKind="_gridoxide_port",
            description="Gives a partner the grid's voltage, and takes the power that it draws",
        )
        for member in members:
            SubElement(
                terminal,
                "TerminalMemberVariable",
                variableName=f"{port}.{member}",
                memberName=member,
                variableKind="signal",
            )
    return {"terminalsAndIcons/terminalsAndIcons.xml": as_xml(root)}
