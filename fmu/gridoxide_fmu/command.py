"""`gridoxide fmu`."""

from pathlib import Path
from typing import Annotated

import typer

from gridoxide import InputError
from gridoxide.cli import Assignments, StudyFile, reporting


def fmu(
    study: StudyFile,
    out: Annotated[
        Path,
        typer.Option(help="The .fmu file to write, or the package's folder.", show_default=False),
    ],
    native: Annotated[
        bool, typer.Option("--native", help="Build an FMU that needs no Python.")
    ] = False,
    modelica: Annotated[
        bool,
        typer.Option("--modelica", help="Write a Modelica package, with the grid as a block."),
    ] = False,
    platform: Annotated[
        list[str] | None,
        typer.Option(
            help="With --native or --modelica, a further platform to build for: "
            "x86_64-linux (or linux64), aarch64-linux, x86_64-windows (or win64), "
            "x86_64-darwin or aarch64-darwin."
        ),
    ] = None,
    fmi: Annotated[int, typer.Option(help="The version of FMI: 2, or with --native also 3.")] = 2,
    assignments: Assignments = None,
) -> None:
    """Export a study as a co-simulation FMU, or as a Modelica block."""
    with reporting() as reporter:
        from gridoxide.cli.fmu_binary import why_no_fmu_runs
        from gridoxide_fmu.export import export
        from gridoxide_fmu.native.export import export_native

        if platform and not (native or modelica):
            raise InputError("--platform applies only to a native FMU.\nAdd --native.")
        if fmi not in (2, 3):
            raise InputError(f"--fmi {fmi}: there is no export for that version.\nGive 2 or 3.")
        if fmi == 3 and modelica:
            raise InputError("a Modelica package holds an FMU of FMI 2.\nLeave out --fmi 3.")
        if fmi == 3 and not native:
            raise InputError("--fmi 3 applies only to a native FMU.\nAdd --native.")
        if modelica:
            from gridoxide_fmu.modelica.export import export_modelica

            manifest = export_modelica(study, out, platform or [], assignments or [])
        elif native:
            manifest = export_native(study, out, platform or [], assignments or [], fmi)
        else:
            manifest = export(study, out, assignments or [])
            if obstacle := why_no_fmu_runs():
                reporter.line(
                    f"warning: {obstacle}. Run the FMU on another, or add --native.", "yellow"
                )
        reporter.finish()
        print(f"Wrote {out}. Inputs: {len(manifest.inputs)}. Outputs: {len(manifest.outputs)}.")
