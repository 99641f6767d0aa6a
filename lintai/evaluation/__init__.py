"""Measures whether memory helps, by recording conversations, replaying them and comparing runs.

While recording is on, `lintai.capture.recorder` stores each step of a conversation in the log.
`recordings/` finds and reads those recordings; start there. `replay/` sends a recording's prompts
to the client again, and records each run. The original recording is the baseline, and the runs with
memory and without it are the two arms of the experiment. `report/` compares their tokens, time and
tool calls.
"""
