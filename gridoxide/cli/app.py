"""Gathers the commands."""

import gc
import os
import signal
import sys
from importlib.metadata import EntryPoint, entry_points, version
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from gridoxide.cli.console import BAD_INPUT, FAILED, print_json_error
from gridoxide.cli.streams import guarded_streams
from gridoxide.system.collector import importing_for_good

_GROUP = "gridoxide.commands"
_OWN_COMMANDS = {
    "demo": "demo:demo",
    "init": "init:init",
    "list": "listing:list_elements",
    "run": "run:run",
    "check": "check:check",
    "screen": "screen:screen",
    "fit": "fit:fit",
    "split": "split:split",
    "learn": "learn:learn",
    "estimate": "estimate:estimate",
    **{name: f"small_signal:{name}" for name in ("modes", "response", "thevenin", "linearize")},
    "sensitivities": "sensitivities:sensitivities",
    "schema": "schema:schema",
}


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        """A wrong flag or argument is bad input too, and so `--json` prints an object for it."""
        try:
            return super().invoke(ctx)
        except Exception as error:
            # The class of a usage error is private to typer.
            describe = getattr(error, "format_message", None)
            if describe and getattr(error, "exit_code", 0) == BAD_INPUT and "--json" in sys.argv:
                print_json_error("bad_input", describe())
            raise


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"gridoxide {version('gridoxide-cosim')}")
        raise typer.Exit


def _options(
    _: Annotated[
        bool,
        typer.Option("--version", help="Print the version.", callback=_show_version, is_eager=True),
    ] = False,
) -> None:
    """Power-grid transient stability: alone, as a HELICS federate or as an FMU.

    Exit status: 0 done, 1 the simulation or federation failed or the disk is full, 2 bad input.
    """


def _wanted_commands() -> list[EntryPoint]:
    """Only the one that is named, if any is: each takes time to import and to describe to typer."""
    own = [EntryPoint(name, f"gridoxide.cli.{at}", _GROUP) for name, at in _OWN_COMMANDS.items()]
    named = "".join(sys.argv[1:2])
    known = own if named in _OWN_COMMANDS else [*own, *entry_points(group=_GROUP)]
    return [entry for entry in known if entry.name == named] or known


def main() -> None:
    if sys.argv[1:2] in (["run"], ["check"], ["federate"], ["estimate"]):
        # Their dense matrices are small, and OpenBLAS's idle threads spin.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    app = typer.Typer(
        cls=_Commands, add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False
    )
    app.callback()(_options)
    with importing_for_good():
        for entry in _wanted_commands():
            app.command(entry.name)(entry.load())
        command = typer.main.get_command(app)
    # No plug-in of pydantic's has a part in a study, and the search reads every installed package.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    # A request to stop unwinds as Ctrl-C does, so that results reach the disk.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with guarded_streams(FAILED):
        try:
            command(prog_name="gridoxide")
        finally:
            # Spares the exit a scan of every object.
            gc.freeze()
