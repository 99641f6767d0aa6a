"""Adds and removes lintai's lines in `.gitignore` and the other ignore files."""

import os
import re
from pathlib import Path

from lintai.base import edit_guards, file_edits
from lintai.base.errors import LintaiError
from lintai.base.file_edits import Edit, Plan, backups, read_bytes
from lintai.base.project import Project, find_project
from lintai.store import ignore_files

_COMMENT = b"# lintai: keeps conversations out of packages and images"
_LINE = rb"(?:\S*\.lint-ai|\S+/lintai)/(?=\r?\n|\Z)"
_BLOCK = re.compile(rb"(\r?\n)?%s(?:\r?\n%s)+(\r?\n)?" % (_COMMENT, _LINE))


def plan(project: Project) -> Plan:
    """Plans the missing lines. A file that cannot be changed gets a note instead of an error."""
    made = Plan([], [])
    for path, folders in ignore_files.missing(project, is_thorough=True).items():
        lines = [f"{folder}/" for folder in folders]
        listed = " and ".join(f"`{line}`" for line in lines)
        try:
            edit = _adding(path, lines)
            # A folder above the project may be a clone of somebody else's repository too.
            edit_guards.refuse_planted_links(find_project(path.parent), [path])
            file_edits.check([edit])
        except LintaiError:
            made.notes.append(f"{path} cannot be changed. Add {listed} to it yourself.")
        else:
            made.edits.append(edit)
            name = os.path.relpath(path, project.root)
            made.notes.append(f"{listed} in {name} keeps memory out of what you ship.")
    return made


def plan_removal(project: Project, memory_stays: bool) -> Plan:
    """Plans the removal. Lines stay if the log would be shipped without them."""
    made = Plan([], [])
    for path, folders in ignore_files.needed(project, is_thorough=True).items():
        before = read_bytes(path) if path.is_file() else None
        if not before or not _BLOCK.search(before):
            continue
        # If the block has no final newline, the file had none before it was added.
        after = _BLOCK.sub(lambda found: (found[1] or b"") if found[2] else b"", before)
        exposed = ignore_files.uncovered_by(after, path, folders, project)
        if memory_stays and any(ignore_files.is_the_log(each, project) for each in exposed):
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
    block = newline.join([_COMMENT, *(line.encode() for line in lines)])
    is_ended = not content or content.endswith(b"\n")
    return Edit(path, before, content + (block + newline if is_ended else newline + block))
