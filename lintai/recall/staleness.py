"""Checking a memory against the code: which of the files that it touched have changed since."""

from lintai.base.project import Project
from lintai_projections.folds.documents import Document
from lintai_projections.language.patterns import lazy_pattern

MAX_NAMED_PATHS = 16
_PATH = lazy_pattern(r"(?<![\w./-])[\w.-]{0,100}+(?:/[\w.-]{1,100}+){0,20}")


def file_states(document: Document, project: Project) -> dict[str, str]:
    """Returns `unchanged`, `changed` or `gone` for each file that the memory touched.

    Contents are compared, so a squash or a rebase makes no difference.
    """
    if not document.stamp.files:
        return {}
    from lintai.capture.record.stamps import content_hash  # It loads OpenSSL.

    states = {}
    for path, captured in document.stamp.files.items():
        if content_hash(project, path) == captured:
            states[path] = "unchanged"
        else:
            states[path] = "changed" if (project.checkout / path).exists() else "gone"
    return states


def named_paths(text: str) -> list[str]:
    """Returns the words in a text that look like file paths."""
    words = (word.rstrip(".").removeprefix("./") for word in _PATH.findall(text))
    return list(dict.fromkeys(w for w in words if "." in w or "/" in w))[:MAX_NAMED_PATHS]
