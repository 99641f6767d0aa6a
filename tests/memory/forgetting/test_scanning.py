import pytest

from lintai.memory.forgetting import scanning


def test_a_killed_search_says_so(tmp_path, monkeypatch):
    dying = tmp_path / "dying.py"
    dying.write_text("import os; os.kill(os.getpid(), 9)")
    monkeypatch.setattr(scanning, "__file__", str(dying))
    with pytest.raises(OSError, match=r"did not finish\. Its process crashed or was killed"):
        scanning.scan([], {b"zanzibar"})
