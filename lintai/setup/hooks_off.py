"""Whether the user asked for `--hooks off`. Hooks that were lost leave the same files."""

from pathlib import Path

from platformdirs import user_state_path


def is_chosen(provider: str) -> bool:
    return _mark(provider).exists()


def choose(provider: str, off: bool) -> None:
    if off:
        _mark(provider).parent.mkdir(parents=True, exist_ok=True)
        _mark(provider).touch()
    else:
        _mark(provider).unlink(missing_ok=True)


def _mark(provider: str) -> Path:
    return user_state_path("lintai", appauthor=False) / f"hooks-off-{provider}"
