from functools import cache

import fmpy
import pytest

from block_cases import compile_binary, description, write_fmu


@pytest.fixture(scope="session")
def binary(tmp_path_factory):
    return cache(lambda version: compile_binary(version, tmp_path_factory.mktemp("binary")))


@pytest.fixture(scope="session")
def lag(binary, tmp_path_factory):
    """Makes the FMU of lag.c, with the keywords of `description`."""

    @cache
    def make(version=2, **changes):
        folder = fmpy.platform if version == 2 else fmpy.platform_tuple
        path = tmp_path_factory.mktemp("fmu") / "lag.fmu"
        return write_fmu(path, description(version, **changes), {folder: binary(version)})

    return make
