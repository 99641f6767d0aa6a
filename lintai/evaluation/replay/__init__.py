"""Runs a recording's prompts again, with memory or without.

Start with `batch.py`, which drives all the runs of one command. `script.py` takes the prompts from
the original recording, the baseline. For each run, `staging.py` makes a temporary repository and
`baseline_store.py` supplies the memory that existed when the baseline began. `single_run.py` sends
the prompts, and `journal.py` records the run. `offline.py` runs only the hooks, with no client.

1. The client works in a temporary repository, with a temporary store. Nothing there points back at
   the user's checkout, so there is nothing to restore, however a run ends.
2. Only this process writes to the real log, and it writes only the new recording.
3. A signal only sets a flag that every wait checks, so cleanup is never cut short.
4. Everything specific to a client is behind `lintai.clients.replayer.Replayer`.
"""
