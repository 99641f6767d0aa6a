"""Checks a plan of file edits, applies it, and reports what was done."""

from contextlib import suppress
from pathlib import Path

from lintai.base import edit_guards, file_edits
from lintai.base.errors import LintaiError
from lintai.base.file_edits import Edit, Plan
from lintai.base.project import Project


def joined(*plans: Plan) -> Plan:
    return Plan(
        [edit for plan in plans for edit in plan.edits],
        [note for plan in plans for note in plan.notes],
        tuple(folder for plan in plans for folder in plan.folders),
    )


def checked(plan: Plan, project: Project) -> Plan:
    """Returns the plan without its no-op edits. Raises if any edit could not be made."""
    changes = [edit for edit in plan.edits if edit.changes]
    if len({edit.path.resolve() for edit in changes}) < len(changes):
        raise LintaiError("Servers and hooks cannot share one file. Name a file for each.")
    edit_guards.refuse_planted_links(project, (edit.path for edit in changes))
    file_edits.check(changes)
    return plan._replace(edits=changes)


def carry_out(plan: Plan, dry_run: bool, brief_in: Project | None = None) -> list[str]:
    """Applies the plan, and returns the lines to print.

    Printing afterwards means that a closed pipe cannot stop the work half-way. With `brief_in`,
    paths are relative to that project or to the home folder, and backups are not listed.
    """
    notes = [f"Note: {note}" for note in plan.notes]
    if dry_run:
        return [*(edit.diff() for edit in plan.edits if _is_reported(edit)), *notes]
    report = []
    for edit, backup in zip(plan.edits, file_edits.apply(plan.edits), strict=True):
        if _is_reported(edit):
            path = short(edit.path, brief_in) if brief_in else edit.path
            report.append(f"{'Removed' if edit.after is None else 'Wrote'} {path}")
            report += [f"  backup: {backup}"] if backup and not brief_in else []
    for folder in plan.folders:
        with suppress(OSError):
            folder.rmdir()
    return report + notes


def short(path: Path, project: Project) -> Path:
    if path.is_relative_to(project.checkout):
        return path.relative_to(project.checkout)
    return "~" / path.relative_to(Path.home()) if path.is_relative_to(Path.home()) else path


def _is_reported(edit: Edit) -> bool:
    """The user need not hear about lintai's own record of the permissions that it granted."""
    return not edit.path.is_relative_to(file_edits.state_folder() / "grants")
