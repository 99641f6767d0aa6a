"""Our lines in the project's `.gitignore` and `.dockerignore`."""

import re
from pathlib import Path

from lintai import git, ignore_files
from lintai.errors import LintaiError
from lintai.install import edits, guards
from lintai.install.edits import Edit, backups, read_bytes
from lintai.install.wiring import Plan
from lintai.locate import STORE
from lintai.project import Project

_COMMENT = b"# lintai: keeps conversations out of packages and images"
_OURS = re.compile(rb"(\r?\n)?%s(?:\r?\n(?:\.lint-ai|\S+/lintai)/(?=\r?\n|\Z))+(\r?\n)?" % _COMMENT)


def plan(project: Project) -> Plan:
    """A file that cannot take the lines is named, and stops nothing."""
    made = Plan([], [])
    for path, folders in ignore_files.missing(project, _tracks_a_dockerfile(project)).items():
        lines = [f"{folder}/" for folder in folders]
        listed = " and ".join(f"`{line}`" for line in lines)
        try:
            edit = _adding(path, lines)
            guards.refuse_planted_links(project, [path])
            edits.check([edit])
        except LintaiError:
            made.notes.append(f"{path} cannot be changed. Add {listed} to it yourself.")
        else:
            made.edits.append(edit)
            made.notes.append(f"{listed} in {path.name} keeps memory out of what you ship.")
    return made


def plan_removal(project: Project, memory_stays: bool) -> Plan:
    """A line stays for as long as it alone keeps the log from being shipped."""
    made = Plan([], [])
    for path in ignore_files.needed(project, builds_images=True):
        before = read_bytes(path) if path.is_file() else None
        if not before or not _OURS.search(before):
            continue
        # Lines without a last line end were added to a file that had none.
        after = _OURS.sub(lambda found: (found[1] or b"") if found[2] else b"", before)
        if memory_stays and _guards_the_log(project, path, after):
            made.notes.append(f"{path} keeps lintai's lines while the memory stays.")
            continue
        was_there = path.is_symlink() or any(not saved.stat().st_size for saved in backups(path))
        made.edits.append(Edit(path, before, after if after or was_there else None))
    return made


def _adding(path: Path, lines: list[str]) -> Edit:
    before = read_bytes(path)
    content = before or b""
    if b"\0" in content:
        raise LintaiError(f"{path} is not UTF-8 text.")
    newline = b"\r\n" if b"\r\n" in content else b"\n"
    ours = newline.join([_COMMENT, *(line.encode() for line in lines)])
    is_ended = not content or content.endswith(b"\n")
    return Edit(path, before, content + (ours + newline if is_ended else newline + ours))


def _guards_the_log(project: Project, path: Path, without_ours: bytes) -> bool:
    if project.store == project.views:
        return not ignore_files.covers(without_ours, STORE)
    folders = ignore_files.needed(project, builds_images=True)[path]
    return any(not ignore_files.covers(without_ours, each) for each in folders if each != STORE)


def _tracks_a_dockerfile(project: Project) -> bool:
    """One in any folder may be built with the whole project as its context."""
    if not project.git_dir:
        return False
    patterns = (f":(icase)*{name}*" for name in ("dockerfile", "containerfile"))
    paths = git.run(project.root, "ls-files", "-z", "--", *patterns)[1].split("\0")
    return any(ignore_files.BUILDS_IMAGES.fullmatch(path.rpartition("/")[2]) for path in paths)
