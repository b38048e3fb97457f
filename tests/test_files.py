import errno
import os
import zlib
from pathlib import Path

import pytest

from tracelens.errors import TracelensError
from tracelens.files import file_stamp, read_bytes, starts_as_before, write_file

OURS = "<!-- tracelens Markdown, version 1 -->\n"


@pytest.mark.parametrize(
    "content",
    ['{"tool": "get"}\n', "SQLite format 3\0", "steps: []\n", "# My notes\n", '<?xml version="1.0"?>\n<testsuites/>'],
)
def test_a_file_that_someone_else_wrote_is_never_replaced(tmp_path, content):
    (theirs := tmp_path / "any.name").write_text(content)
    (link := tmp_path / "report.md").symlink_to(theirs)
    for path in (theirs, link):
        with pytest.raises(TracelensError, match="will not be written over"):
            write_file(path, [OURS])
    assert theirs.read_text() == content


@pytest.mark.parametrize("content", ["", OURS + "old"])
def test_an_empty_file_or_our_own_is_replaced_and_keeps_its_mode_and_links(tmp_path, content):
    (file := tmp_path / "summary").write_text(content)
    file.chmod(0o600)
    (link := tmp_path / "link").symlink_to(file)
    write_file(link, [OURS, b"new"])
    assert (file.read_text(), file.stat().st_mode & 0o777, link.is_symlink()) == (OURS + "new", 0o600, True)


def test_a_failure_half_way_leaves_the_old_file_and_nothing_else(tmp_path):
    def parts():
        yield OURS
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    (path := tmp_path / "report.md").write_text(OURS + "old")
    with pytest.raises(TracelensError, match=r"report\.md: cannot be written: No space left"):
        write_file(path, parts())
    assert [one.read_text() for one in tmp_path.iterdir()] == [OURS + "old"]


def test_a_device_is_written_to_and_not_replaced():
    write_file(Path(os.devnull), [OURS])
    assert Path(os.devnull).is_char_device()


def test_a_file_or_a_stream_past_the_limit_is_refused(tmp_path):
    (path := tmp_path / "truth.json").write_bytes(b" " * 2**20)
    assert len(read_bytes(path, 2**20)) == 2**20
    path.write_bytes(b" " * (2**20 + 1))
    for large in (path, Path("/dev/zero")):
        with pytest.raises(TracelensError, match="larger than the limit of 1 MB"):
            read_bytes(large, 2**20)


def test_a_file_starts_as_before_until_it_is_cut_or_rewritten(tmp_path):
    path, start = tmp_path / "log.jsonl", b"0123456789" * 20_000
    for content, expected in ((start, True), (start + b"more", True), (start[:-1], False), (start[:-1] + b"x", False)):
        path.write_bytes(content)
        assert starts_as_before(path, len(start), zlib.crc32(start)) is expected


def test_only_a_regular_file_has_a_stamp(tmp_path):
    (path := tmp_path / "log.jsonl").write_text("one")
    assert file_stamp(path).size == 3
    others = (tmp_path, tmp_path / "missing", tmp_path / "a\0b", Path(os.devnull))
    assert [file_stamp(other) for other in others] == [None] * 4
