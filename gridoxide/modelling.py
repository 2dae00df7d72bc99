"""All that a user's own model imports. See docs/guides/writing-a-model.md."""

from gridoxide.devices.branch.wiring import Branch, BranchModel
from gridoxide.devices.controller.wiring import Controller, Signals
from gridoxide.devices.load.wiring import Load, LoadModel
from gridoxide.devices.shunt.wiring import Shunt, ShuntModel
from gridoxide.devices.unit.roles import Exciter, Governor, Machine, Stabiliser, UnitController
from gridoxide.devices.unit.wiring import Unit
from gridoxide.language import Label, Parameter
from gridoxide.language.arrays import ArrayParameter, dense
from gridoxide.language.maths import (
    Expr,
    absolute,
    atan2,
    both,
    clamp,
    cos,
    either,
    exp,
    log,
    magnitude,
    maximum,
    minimum,
    negated,
    sin,
    sqrt,
    tanh,
    where,
)

__all__ = [
    "ArrayParameter",
    "Branch",
    "BranchModel",
    "Controller",
    "Exciter",
    "Expr",
    "Governor",
    "Label",
    "Load",
    "LoadModel",
    "Machine",
    "Parameter",
    "Shunt",
    "ShuntModel",
    "Signals",
    "Stabiliser",
    "Unit",
    "UnitController",
    "absolute",
    "atan2",
    "both",
    "clamp",
    "cos",
    "dense",
    "either",
    "exp",
    "log",
    "magnitude",
    "maximum",
    "minimum",
    "negated",
    "sin",
    "sqrt",
    "tanh",
    "where",
]
