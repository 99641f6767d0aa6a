"""The commands, each in the module that `command_table.py` names for it.

A command is one function. typer reads its parameters for the options, and its docstring for the
help, which ends with a section "Examples:". Heavy imports go inside the function, so that `--help`
stays quick. `corrections.py` is a short example to read first.
"""
