"""Stands in for `claude -p` where a test needs a client that fails, hangs or reports its input.

It appends what it was given to $HOME/calls.jsonl. A prompt's `$ ...` line is run in a shell.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

CONVERSATION = "5b1c7a52-3f0e-4c56-9a41-0d6f2f7f8a10"


def main():
    prompt, argv = sys.stdin.read(), sys.argv[1:]
    settings = json.loads(Path(argv[argv.index("--settings") + 1]).read_text())
    told = ""
    for group in settings["hooks"].get("UserPromptSubmit", []):
        payload = json.dumps({"session_id": CONVERSATION, "prompt": prompt})
        told += subprocess.check_output(
            group["hooks"][0]["command"], shell=True, input=payload, text=True
        )
    call = {"argv": argv, "prompt": prompt, "cwd": os.getcwd(), "told": told, "pid": os.getpid()}
    with (Path.home() / "calls.jsonl").open("a") as file:
        print(json.dumps(call | {"settings": settings, "env": dict(os.environ)}), file=file)
    print(json.dumps({"type": "system", "session_id": CONVERSATION}), flush=True)
    command = prompt.partition("$ ")[2]
    done = subprocess.run(command, shell=True, stdout=subprocess.PIPE, text=True)
    if done.returncode:
        sys.exit(done.returncode)
    usage = {"input_tokens": 10 * (1 + ("--resume" in argv)), "output_tokens": 4}
    print(json.dumps({"type": "result", "result": done.stdout or "Replayed.", "usage": usage}))


def install(machine):
    program = machine.home / "bin/claude"
    program.parent.mkdir()
    program.write_text(f"#!{sys.executable} -S\n{Path(__file__).read_text()}")
    program.chmod(0o755)
    machine.env["PATH"] = f"{program.parent}{os.pathsep}{machine.env['PATH']}"


def calls(machine):
    path = machine.home / "calls.jsonl"
    return [json.loads(row) for row in path.read_text().splitlines()] if path.exists() else []


if __name__ == "__main__":
    main()
