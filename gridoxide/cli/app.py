"""Gathers the commands."""

import signal
import sys
from importlib.metadata import entry_points, version
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from gridoxide.cli.check import check
from gridoxide.cli.console import BAD_INPUT, FAILED, print_json_error
from gridoxide.cli.demo import demo
from gridoxide.cli.init import init
from gridoxide.cli.listing import list_elements
from gridoxide.cli.run import run
from gridoxide.cli.schema import schema
from gridoxide.cli.screen import screen
from gridoxide.cli.small_signal import linearize, modes, response, thevenin
from gridoxide.cli.streams import guarded_streams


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


def main() -> None:
    app = typer.Typer(
        cls=_Commands, add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False
    )
    app.callback()(_options)
    app.command()(demo)
    app.command()(init)
    app.command("list")(list_elements)
    app.command()(run)
    app.command()(check)
    app.command()(screen)
    for command in (modes, response, thevenin, linearize):
        app.command()(command)
    app.command()(schema)
    for entry in entry_points(group="gridoxide.commands"):
        app.command(entry.name)(entry.load())
    # A request to stop unwinds as Ctrl-C does, so that results reach the disk.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with guarded_streams(FAILED):
        app(prog_name="gridoxide")
