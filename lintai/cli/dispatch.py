"""Runs one command, and turns any error into one line on stderr and an exit status."""

import gc
import os
import sys
from io import TextIOWrapper
from typing import NoReturn

import typer

from lintai.base.text import head_and_tail
from lintai.cli import INTERRUPTED, app
from lintai.cli.command_table import ENTRIES
from lintai.cli.output import warn

# Folding creates many objects and no cycles. At Python's default threshold of 700, garbage
# collection takes a fifth of the time of `lintai import`.
OBJECTS_BETWEEN_COLLECTIONS = 50_000
WRONG_USAGE = 2
MAX_MESSAGE_BYTES = 1500


def run(arguments: list[str]) -> None:
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    _prepare_streams()
    if arguments[:1] == ["help"]:
        arguments = [*arguments[1:], "--help"]
    *words, last = arguments or ["--help"]
    if last in app.HELP_FLAGS and (" ".join(words) in ENTRIES or not words):
        print(app.help_page(" ".join(words)))
        return
    try:
        lintai = app.load()
        with lintai.make_context("lintai", list(arguments)) as context:
            lintai.invoke(context)
    except typer.Exit as exit:
        sys.exit(exit.exit_code)
    except typer.Abort:
        _fail("Stopped; nothing was changed.", INTERRUPTED)
    except typer.TyperException as error:
        _fail(_usage_message(error), WRONG_USAGE)
    except BrokenPipeError:
        raise
    except Exception as error:
        from lintai.memory.error_reporting import explain

        if (message := explain(error)) is None:
            raise
        _fail(message)


def _usage_message(error: typer.TyperException) -> str:
    """Returns typer's message, with a hint for a misplaced option and a pointer to the help."""
    message = error.format_message().replace("Value error, ", "").rstrip(".")
    message += "" if message.endswith("?") else "."
    context = getattr(error, "ctx", None)
    if context and hasattr(error, "possibilities"):  # The error is about an unknown option.
        if getattr(error, "option_name", "") == "-C":
            message += " -C goes before the command."
        elif isinstance(context.command, app.LazyGroup):
            message += " A command's options go after the command."
        elif any(each.metavar in ("QUERY", "TEXT") for each in context.command.params):
            message += " If it is part of your text, put -- before it."
    return f"{message} See `{context.command_path if context else 'lintai'} --help`."


def _prepare_streams() -> None:
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if (stream := getattr(sys, name)) is None:  # The parent process closed this stream.
            setattr(sys, name, open(os.devnull, mode, encoding="utf-8"))  # noqa: SIM115
        elif mode == "w" and isinstance(stream, TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")


def _fail(message: str, status: int = 1) -> NoReturn:
    sys.stdout.flush()  # If writing to stdout was the error, this raises and `main` reports it.
    warn(" ".join(head_and_tail(message, MAX_MESSAGE_BYTES).split()))
    sys.exit(status)
