"""Using recordings: finding and reading them, and promoting them to memory.

They are read from the log, so their files may be missing or out of date without harm.
"""
