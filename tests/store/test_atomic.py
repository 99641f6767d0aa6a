"""Replacing a file atomically."""

import pytest

from lintai_projections import atomic


def test_a_failed_write_keeps_the_old_content_and_leaves_no_draft(tmp_path):
    path = tmp_path / "file"
    path.write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt), atomic.replacing(path) as draft:
        draft.write(b"new")
        raise KeyboardInterrupt
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], b"old")


def test_links_at_the_draft_and_at_the_file_are_replaced_and_not_followed(tmp_path):
    path, other = tmp_path / "file", tmp_path / "other"
    other.write_bytes(b"other")
    path.symlink_to(other)
    (tmp_path / "draft").symlink_to(other)
    atomic.replace(path, b"new", "draft")
    assert {p.name: p.read_bytes() for p in tmp_path.iterdir()} == {
        "file": b"new",
        "other": b"other",
    }


def test_a_private_file_with_the_longest_name_is_private_from_the_start(tmp_path):
    path = tmp_path / ("n" * 255)
    with atomic.replacing(path, mode=0o600, sync=True):
        assert [draft.stat().st_mode & 0o777 for draft in tmp_path.iterdir()] == [0o600]
    assert list(tmp_path.iterdir()) == [path]
