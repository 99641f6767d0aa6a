"""A server's calls and its hook listener are threads, and either may be the first to need numpy."""

import sys

RACE = """
import sys, threading, time
from importlib import import_module

class Slow:
    def find_spec(self, name, *_):
        if name == "numpy.version":  # Early in numpy's own import.
            second.start()
            time.sleep(0.5)

second = threading.Thread(target=import_module, args=["lintai.recall.ranking.embedders"])
sys.meta_path.insert(0, Slow())
import lintai.recall.ranking.ranker
second.join()
"""


def test_two_threads_can_load_the_ranking_at_once(bare):
    assert bare.run(sys.executable, "-c", RACE, fresh=True).stderr == ""
