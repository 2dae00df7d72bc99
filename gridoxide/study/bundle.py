"""Makes a study self-contained, so that it can travel inside an FMU."""

import re
from pathlib import Path

import tomli_w

from gridoxide.errors import InputError
from gridoxide.overwriting import refuse_overwriting
from gridoxide.study.schema import Study
from gridoxide.writing import needing_room, replacing


def bundle_study(study: Study, folder: Path) -> Path:
    """Write `study` and copies of its case files into `folder`; return the new study file."""
    study.require_whole()
    # Defaults are written out, so that the bundle keeps its meaning if a release changes one.
    written = study.model_dump(mode="json", by_alias=True, exclude_none=True, exclude={"fit"})
    path = folder / "study.toml"
    copies: dict[Path, Path] = {}

    def planned(source: Path, stem: str) -> str:
        """A name that any file system takes. The suffix stays, as it tells the format."""
        name = stem + (source.suffix if re.fullmatch(r"\.[A-Za-z0-9]+", source.suffix) else "")
        if not ((folder / name).exists() and source.samefile(folder / name)):
            copies[folder / name] = source
        return name

    try:
        written["grid"]["network"] = planned(study.grid.network, "network")
        if isinstance(study.grid.dynamics, Path):
            written["grid"]["dynamics"] = planned(study.grid.dynamics, "dynamics")
        written["grid"]["model_files"] = [
            planned(file, f"models_{number}")
            for number, file in enumerate(study.grid.model_files, start=1)
        ]
        for number, profile in enumerate(study.profiles):
            written["profile"][number]["file"] = planned(profile.file, f"profile_{number + 1}")
        if study.playback:
            written["playback"]["file"] = planned(study.playback.file, "playback")
        for number, block in enumerate(study.blocks):
            written["block"][number]["fmu"] = planned(block.fmu, f"block_{number + 1}")
        weights = list(study.weights.values())
        for (key, number), file in study.weights.items():
            written[key][number]["weights"] = planned(file, f"weights_{weights.index(file) + 1}")
        if copies:  # or else it is a bundle already, which may be written again
            targets = {f"the bundle's {each.name}": each for each in (path, *copies)}
            refuse_overwriting(targets, study.sources)
        with needing_room(folder):
            folder.mkdir(parents=True, exist_ok=True)
            for target, source in copies.items():
                with replacing(target) as copy:
                    copy.write(source.read_bytes())
            with replacing(path) as copy:
                tomli_w.dump(written, copy)
    except OSError as error:
        raise InputError(
            f"{study.origin}: cannot copy the study to {folder}: {error}.\n"
            "Check that the case files can be read and the folder can be written."
        ) from None
    return path
