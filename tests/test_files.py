"""Overwriting a file, which every command and export does by `replacing`."""

import os
import stat
import sys

import pytest

from flock_addon import FlockError, parse_shot, save_flight, save_shot
from flock_addon.files import replacing
from tests.sets import fly, shot

posix = pytest.mark.skipif(sys.platform == "win32", reason="Windows has other rights, and few users may make links")


@pytest.fixture
def old(tmp_path):
    (path := tmp_path / "old.json").write_text("old")
    return path


def overwrite(path):
    with replacing(path) as draft:
        draft.write_text("new")


@posix
@pytest.mark.parametrize("mode", [0o600, 0o664, 0o755])
def test_a_file_keeps_its_rights_and_gets_a_new_time(mode, old):
    old.chmod(mode)
    for save, content in ((save_shot, parse_shot(shot())), (save_flight, fly(shot(frames=2)))):
        os.utime(old, (1, 1))
        save(content, old)
        assert stat.S_IMODE(old.stat().st_mode) == mode and old.stat().st_mtime > 1 and old.stat().st_size > 3


@pytest.mark.skipif(sys.platform == "win32" or os.geteuid() != 0, reason="only root can give a file away")
def test_a_file_keeps_its_owner_and_group(old):
    os.chown(old, 1234, 5678)
    overwrite(old)
    assert (old.stat().st_uid, old.stat().st_gid, old.read_text()) == (1234, 5678, "new")


@posix
def test_a_link_stays_and_its_file_is_replaced(old, tmp_path):
    old.chmod(0o640)
    (link := tmp_path / "latest.json").symlink_to(old.name)
    overwrite(link)
    assert link.is_symlink() and old.read_text() == "new" and stat.S_IMODE(old.stat().st_mode) == 0o640


@posix
def test_a_link_to_itself_is_refused(tmp_path):
    (link := tmp_path / "loop").symlink_to("loop")
    with pytest.raises(FlockError, match="it is not a file"):
        overwrite(link)


def test_a_read_only_file_is_refused_before_the_work(old):
    old.chmod(0o444)
    with pytest.raises(FlockError, match="old.json: it is read-only"), replacing(old):
        pytest.fail("the work began")
    assert old.read_text() == "old"


@pytest.mark.skipif(sys.platform != "win32", reason="elsewhere an open file can be replaced")
def test_a_file_that_is_open_is_refused_in_words(old, tmp_path):
    with old.open(), pytest.raises(FlockError, match="another program has it open"):
        overwrite(old)
    assert old.read_text() == "old" and list(tmp_path.iterdir()) == [old]
    overwrite(old)
    assert old.read_text() == "new" and list(tmp_path.iterdir()) == [old]


def test_a_librarys_error_gives_its_words(old):
    with pytest.raises(FlockError, match="old.json: the codec failed"), replacing(old):
        raise OSError("the codec failed")
