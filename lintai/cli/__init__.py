"""The `lintai` command line.

A command parses its arguments, calls `MemoryService`, and prints. Read `command_table.py` first: it
lists every command and its module in `commands/`. `main` hands the arguments to `dispatch.py`,
which has `app.py` build the one typer command that is needed, runs it, and turns any error into one
line. After changing a command, run `tools/reference`.
"""

import os
import sys

from lintai import WINDOWS_REFUSAL

# The completion scripts set this variable. Users may have saved those scripts.
COMPLETING = "_LINTAI_COMPLETE"
# The exit statuses that a shell reports for a program ended by SIGINT and by SIGPIPE.
INTERRUPTED, BROKEN_PIPE = 130, 141


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    is_completing = os.environ.get(COMPLETING)
    # A hook must exit 0 even when it is called wrongly, so typer never parses its arguments.
    is_hook = arguments[:1] == ["hook"] and arguments[1:] not in (["--help"], ["-h"])
    if is_hook and not is_completing:
        from lintai import relay

        relay.main(arguments[1:])
    if sys.platform == "win32":
        sys.exit(f"lintai: {WINDOWS_REFUSAL}")
    if is_completing:
        from lintai.cli.tab_completion import print_candidates

        print_candidates(arguments)
        return
    try:
        try:
            from lintai.cli.dispatch import run

            run(arguments)
        finally:
            print(end="", flush=True)  # A flush that failed at Python's exit would be a traceback.
    except KeyboardInterrupt:
        print("lintai: Interrupted.", file=sys.stderr)
        sys.exit(INTERRUPTED)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):  # A reader such as `head -1` has closed the pipe.
            sys.exit(BROKEN_PIPE)
        sys.exit(f"lintai: Cannot write the output: {error.strerror}.")


def main_with_lint_ai_flags() -> None:
    from lintai.cli.lint_ai_flags import translate

    main(None if os.environ.get(COMPLETING) else translate(sys.argv[1:]))
