"""What programs may rely on. A line of surface.txt is never removed or changed."""

import dataclasses
import inspect
import tomllib
import typing
from importlib import import_module
from pathlib import Path

import lintai
import lintai.langgraph
from lintai.base import settings
from lintai.cli import app, lint_ai_flags
from lintai.cli.command_table import ENTRIES
from lintai.cli.commands.config import KEYS
from lintai.clients import PROVIDERS
from lintai.servers.http.openapi import document
from tests.support.recordings import Talk
from tests.support.server import Server
from tests.support.stores import DECISION, QUESTION

PINNED = Path(__file__).with_name("surface.txt")


def command_line():
    project = tomllib.loads((PINNED.parents[2] / "pyproject.toml").read_text())["project"]
    yield from (f"script {name}" for name in project["scripts"])
    yield from (f"extra {name}" for name in project["optional-dependencies"] if name != "dev")
    yield from (f"setting {key}" for key in KEYS)
    yield from (f"variable {name}" for name in settings.VARIABLES.values())
    for provider in PROVIDERS:  # Users' settings keep calling the hooks that were installed once.
        hooks = import_module(f"lintai.clients.{provider}.hooks").PHASES
        yield from (f"hook {provider} {name}" for name in hooks)
    yield from (f"lint-ai {flag}" for flag in (*lint_ai_flags.COMMANDS, *lint_ai_flags.OPTIONS))
    for name in ("", *ENTRIES):
        command, place = f"lintai {name}".strip(), 0
        yield command
        for each in app.load(name).params:
            if each.opts[0].startswith("-"):
                words = [*each.opts, *each.secondary_opts]
            else:
                words = [f"argument {(place := place + 1)}"]
            for word in words:
                yield f"{command} {word}" + " (required)" * each.required
                choices = each.type_descriptor.choices or ()
                yield from (f"{command} {word} = {choice}" for choice in choices)


def keys(prefix, value):
    """Of an object, and of the objects in its lists."""
    for each in value if isinstance(value, list) else [value]:
        for name, inner in each.items() if isinstance(each, dict) else ():
            yield f"{prefix}{name}"
            if isinstance(inner, list):
                yield from keys(f"{prefix}{name}.", inner)


def json_output(machine, cli):
    cli("enable")
    cli("record", "start")
    talk = Talk(machine)
    talk.turn(DECISION, "Understood.")
    Talk(machine).ask(QUESTION)
    note = cli.json("remember", "Deploys go out on Monday.")["id"]
    cli("export", "--output", export := machine.home / "memory.jsonl")
    commands = {
        **dict.fromkeys(("list", "why", "status", "record status", "rebuild", "sessions list"), ()),
        **dict.fromkeys(("sessions promote", "report"), (talk.session,)),
        **dict.fromkeys(("show", "pin", "forget"), (note,)),
        "remember": ("Refunds take a week.",),
        "search": ("cents", "--corpus", "memory"),
        "import": (talk.path,),
        "restore": (export,),
    }
    for view in ("summary", "events", "source-documents", "segments"):
        commands[f"inspect --inspect-view {view}"] = ()
    for command, arguments in commands.items():
        yield from keys(f"json {command}: ", cli.json(*command.split(), *arguments))


def fields(prefix, schema, named):
    schema = named.get(schema.get("$ref", "").rpartition("/")[2], schema)
    for name, inner in schema.get("properties", {}).items():
        yield f"{prefix}{name}" + " (required)" * (name in schema.get("required", ()))
        yield from fields(f"{prefix}{name}.", inner, named)
    for inner in (*schema.get("anyOf", ()), *filter(None, [schema.get("items")])):
        yield from fields(prefix, inner, named)
    yield from (f"{prefix[:-1]} = {choice}" for choice in schema.get("enum", ()))


def tools(machine):
    server = Server(machine).shake_hands()
    listed = server.request("tools/list")["tools"]
    server.discard()
    for tool in listed:
        yield f"mcp {tool['name']}"
        yield from fields(f"mcp {tool['name']} ", tool["inputSchema"], {})


def routes():
    described = document(has_token=True)
    for path, methods in described["paths"].items():
        for method, route in methods.items():
            yield (name := f"http {method.upper()} {path}")
            for way, part in (
                ("takes", route.get("requestBody")),
                ("gives", route["responses"]["200"]),
            ):
                schema = (
                    (part or {}).get("content", {}).get("application/json", {}).get("schema", {})
                )
                yield from fields(f"{name} {way} ", schema, described["components"]["schemas"])


def parameters(name, function):
    taken = inspect.signature(function).parameters
    if any(each.startswith("_") for each in taken):  # A constructor that only `open` may call.
        return
    yield name + " (async)" * inspect.iscoroutinefunction(function)
    for place, each in enumerate(taken.values()):
        if each.kind is each.VAR_KEYWORD:
            (keywords,) = typing.get_args(each.annotation)
            yield from (f"{name} {keyword}" for keyword in keywords.__annotations__)
        elif each.name != "self":
            where = "" if each.kind is each.KEYWORD_ONLY else f" at {place}"
            yield f"{name} {each.name}{where}" + " (required)" * (each.default is each.empty)


def python_names():
    for module in (lintai, lintai.langgraph):
        for name in module.__all__:
            found, name = getattr(module, name), f"python {module.__name__}.{name}"
            yield name
            if dataclasses.is_dataclass(found):
                yield from parameters(name, found)
            elif inspect.isclass(found):
                for member in vars(found):
                    is_public = not member.startswith("_") or member.endswith(("enter__", "init__"))
                    if is_public and callable(method := getattr(found, member)):
                        yield from parameters(f"{name}.{member}", method)


def test_the_public_surface_is_the_pinned_one(bare, cli, tmp_path):
    present = {*command_line(), *tools(bare), *json_output(bare, cli), *routes(), *python_names()}
    pinned = set(PINNED.read_text().splitlines())
    # An input that was required may become optional.
    inputs = (line for line in present if " takes " in line or line.startswith("python "))
    present |= pinned & {f"{line} (required)" for line in inputs}
    (whole := tmp_path / PINNED.name).write_text("".join(f"{n}\n" for n in sorted(present)))
    assert not pinned - present, "Programs rely on these. Bring them back."
    assert not present - pinned, f"If these are to be public for ever, copy {whole}."
