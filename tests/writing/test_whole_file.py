"""To write by renaming must not differ from writing in place, other than in a failure."""

import os
import sys

import pytest

from gridoxide import GridoxideError, InputError
from gridoxide.writing import LineFile, whole_file

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses links, modes and pipes")


def write(path):
    with whole_file(path) as file:
        file.write(b"new")


def test_a_link_stays_a_link_and_its_file_keeps_its_mode(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.touch(mode=0o640)
    link.symlink_to(target)
    write(link)
    assert link.is_symlink() and target.read_bytes() == b"new"
    assert target.stat().st_mode & 0o777 == 0o640


def test_a_new_file_has_the_usual_mode_and_may_have_the_longest_name(tmp_path):
    usual, new = tmp_path / "usual", tmp_path / ("é" * 127)
    usual.touch()
    write(new)
    assert new.stat().st_mode == usual.stat().st_mode


def test_a_pipe_is_written_to(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write(pipe)
        assert reader.read() == b"new"


def test_an_interruption_keeps_the_earlier_file(tmp_path):
    (path := tmp_path / "a").write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt), whole_file(path) as file:
        file.write(b"new")
        raise KeyboardInterrupt
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"old"]


@pytest.mark.parametrize("name", [".", "missing/a", "a" * 300], ids=["folder", "missing", "long"])
def test_a_bad_path_is_bad_input(tmp_path, name):
    with pytest.raises(InputError, match="writable folder"):
        write(tmp_path / name)


def test_no_line_follows_one_that_was_lost(tmp_path, room):
    file = LineFile(tmp_path / "a")
    with room(1000):
        for lines in (b"first\n" + b"long" * 500 + b"\n", b"short\n"):
            with pytest.raises(GridoxideError, match="keeps the rows"):
                file.add(lines)
    file.close()
    assert (tmp_path / "a").read_bytes() == b"first\n"
