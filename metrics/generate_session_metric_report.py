"""Measure a recording, and compare it with others. Needs Python 3.11 and nothing installed."""

import argparse
import os
import sys
from pathlib import Path


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--session", type=Path, required=True, metavar="DIR", help="a recording's folder")
    add(
        "--compare-session",
        type=Path,
        action="extend",
        nargs="+",
        default=[],
        metavar="DIR",
        help="recordings to compare with; by default, the replays beside it",
    )
    add("--scenario", type=Path, metavar="FILE", help="facts and a validator to judge runs by")
    add("--validate-in", type=Path, metavar="DIR", help="run the validator there, for --session")
    add("--all-batches", action="store_true", help="every replay, not each arm's newest batch")
    add("--output", type=Path, metavar="FILE", help="write JSON")
    add("--html", type=Path, metavar="FILE", help="write a page with charts")
    return parser.parse_args()


def main() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("lintai: This needs Python 3.11 or later.")
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
    from lintai.base.errors import LintaiError
    from lintai.evaluation.report import phrases, saving, terminal
    from lintai.evaluation.report.build import build

    given = arguments()
    sys.stdout.reconfigure(encoding="utf-8")
    try:
        judging = (given.scenario, given.validate_in, given.all_batches)
        report = build(given.session, given.compare_session, *judging)
        saving.write(report, given.output, given.html, given.scenario)
        print(terminal.text(report), flush=True)
    except BrokenPipeError:  # A reader such as `head` has closed the pipe.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (LintaiError, OSError) as error:
        sys.exit(f"lintai: {phrases.one_line(error)}")
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
