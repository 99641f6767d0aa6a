"""What the tests share. Read `machine.py` first: a temporary home with a git repository in it.

A command or hook runs in one of three ways, from the cheapest to the most faithful:

- In the test's own process: `cli(...)`, `machine.lintai(...)`, `machine.hook(...)` and `talk()`.
- In a process that is forked with lintai already imported: `machine.run(...)` and `serve()`.
- In a new Python, as a user's does: add `fresh=True`. `tools/test --fresh` does this throughout,
  except for the `cli` fixture and `run_hook`.

Mark a test `slow` if it takes seconds of CPU time. Wait with `eventually`, never for a fixed time.

`conversation.py`, `rollout.py`, `gemini.py` and `copilot.py` write each client's transcripts.
"""
