"""Turns a coding agent's transcript into events for the log.

A row of a transcript takes these steps:

1. An adapter in `lintai.clients` translates the row into the client-neutral entries of
   `entries.py`, such as a prompt, prose or a tool call. Nothing here knows a client's row format.
2. `turns/` groups the entries into turns. A turn is one prompt and all that the agent did for it.
   `shell/` reads its commands for failures, commits and pull requests.
3. `record/` reduces a turn to a record of bounded size: request, answer, files and facts.
4. `redaction/` hides the secrets in each of those texts. No text is stored without
   passing through `Redactor`.
5. `event_factory.py` wraps the record in a draft event, which is then appended to the log.

Two drivers run these steps. `live_capture.py` serves the hooks and reads one transcript from a
stored cursor; read it first. `importer.py` serves `lintai import` and stores whole files, which
`past_turns.py` reads, in the processes of `import_workers.py` if there are many. Capturing the same
turn again gives the same event id, so hooks and imports may overlap freely. While recording is on,
`recorder.py` also stores each step of a turn, for replays and reports.
"""
