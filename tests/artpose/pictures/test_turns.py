import os
import tempfile

import pytest
from filelock import FileLock

from artpose.pictures import loaders, turns
from tests.archives import encoded, painting


@pytest.mark.parametrize(
    ("kind", "options", "waits"),
    [("jpeg", {"progressive": True}, True), ("bmp", {}, True), ("jpeg", {}, False), ("png", {}, False)],
)
def test_a_huge_picture_that_is_held_whole_waits_for_other_processes(tmp_path, monkeypatch, kind, options, waits):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(turns, "HUGE_PIXELS", 100)
    # Another open file locks as another process would.
    other = FileLock(tmp_path / f"artpose-{os.geteuid()}-huge-picture.lock")
    other.acquire()
    monkeypatch.setattr(turns, "waiting_listeners", [other.release])
    picture = painting(1)
    _, width, height = loaders.decode_any(encoded(picture, kind.upper(), **options), kind, 2048)
    assert (width, height) == picture.size
    assert other.is_locked != waits
    with other.acquire(timeout=0):
        assert other.is_locked
    other.release(force=True)
