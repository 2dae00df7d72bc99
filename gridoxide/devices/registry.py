"""The kinds of device. Their order is that of the signals, and one may ask those before it."""

from gridoxide.devices.boundary.cut import SharedBuses
from gridoxide.devices.boundary.playback import Playback
from gridoxide.devices.boundary.ports import Ports
from gridoxide.devices.boundary.stiff import Boundaries
from gridoxide.devices.branch.kind import Branches
from gridoxide.devices.controller.kind import Controllers
from gridoxide.devices.dc_link.kind import TwoTerminalLinks, VscLinks
from gridoxide.devices.kind import Kind
from gridoxide.devices.load.kind import Loads
from gridoxide.devices.protection.kind import BranchRelays, LoadRelays, UnitRelays
from gridoxide.devices.shunt.kind import Shunts
from gridoxide.devices.unit.kind import Units

KINDS: tuple[type[Kind], ...] = (
    Units,
    TwoTerminalLinks,  # links come ahead of the loads, some of which they take over
    VscLinks,
    Loads,
    Ports,
    Boundaries,
    SharedBuses,
    Playback,
    Branches,
    Shunts,
    Controllers,
    UnitRelays,
    LoadRelays,
    BranchRelays,
)
