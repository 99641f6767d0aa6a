"""The command line. A command parses, calls `MemoryService`, and prints.

`table.py` lists the commands. After changing one, run `tools/reference`.
"""

import os
import sys

# Set by the completion scripts, which users may have saved.
COMPLETING = "_LINTAI_COMPLETE"
# What a shell reports of a program that SIGINT or SIGPIPE has ended.
INTERRUPTED, READER_HAS_GONE = 130, 141


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    if os.environ.get(COMPLETING):
        from lintai.cli.tab_completion import print_candidates

        print_candidates(arguments)
        return
    # A hook must exit 0 even when it is called wrongly, so it never meets the parser.
    if arguments[:1] == ["hook"] and arguments[1:] not in (["--help"], ["-h"]):
        from lintai import relay

        relay.main(arguments[1:])
    try:
        try:
            from lintai.cli.dispatch import run

            run(arguments)
        finally:
            print(end="", flush=True)  # Left to Python's own exit, a failure would be a traceback.
    except KeyboardInterrupt:
        print("lintai: Interrupted.", file=sys.stderr)
        sys.exit(INTERRUPTED)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):  # That is `| head -1`, which has had enough.
            sys.exit(READER_HAS_GONE)
        sys.exit(f"lintai: Cannot write the output: {error.strerror}.")


def main_with_lint_ai_flags() -> None:
    from lintai.cli.lint_ai_flags import translate

    main(None if os.environ.get(COMPLETING) else translate(sys.argv[1:]))
