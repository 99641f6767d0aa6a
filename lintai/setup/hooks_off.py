"""Records whether the user chose `--hooks off`.

The client's settings cannot show that, because they look the same when the hooks were lost.
"""

from pathlib import Path

from platformdirs import user_state_path


def is_chosen(provider: str) -> bool:
    return _marker_file(provider).exists()


def choose(provider: str, off: bool) -> None:
    if off:
        _marker_file(provider).parent.mkdir(parents=True, exist_ok=True)
        _marker_file(provider).touch()
    else:
        _marker_file(provider).unlink(missing_ok=True)


def _marker_file(provider: str) -> Path:
    return user_state_path("lintai", appauthor=False) / f"hooks-off-{provider}"
