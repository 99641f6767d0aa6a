"""Running a recording's prompts again, with memory or without.

1. The client works in a throw-away repository, with a throw-away store. Nothing there points back
   at the user's checkout, so there is nothing to restore, however a run ends.
2. Only this process writes to the real log, and only the new recording.
3. A signal sets a flag that each wait looks at, so cleaning up is never cut short.
4. What is particular to a client is behind `lintai.clients.replayer.Replayer`.
"""
