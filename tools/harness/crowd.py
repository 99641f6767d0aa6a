"""Runs all the workers at the same time."""

import time
import traceback
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from tools.harness.clients import Client, Http, Mcp
from tools.harness.site import Site
from tools.harness.workers import Forgetter, Hooks, Rebuilder, Worker

# Fast workers pause for up to this long, or they would make the store too large for slow ones.
PAUSE_SECONDS = 0.5


class Crowd:
    def __init__(self, site: Site) -> None:
        self.site = site
        self.hooks = [Hooks(site, f"hooks {n}", is_cold=n > 1) for n in (1, 2, 3)]
        self.servers: list[Client] = [Mcp(site, "MCP 1"), Mcp(site, "MCP 2"), Http(site, "HTTP")]
        commands = Forgetter(site, "forget", [*self.hooks]), Rebuilder(site, "rebuild")
        self.workers: list[Worker] = [*self.hooks, *self.servers, *commands]

    def work(
        self, steps: int = 1, until: Callable[[], bool] = lambda: True, only: Sequence[Worker] = ()
    ) -> None:
        """Runs all workers until each has done its steps and the condition is true."""
        made = dict.fromkeys(only or self.workers, 0)

        def drive(worker: Worker) -> None:
            while min(made.values()) < steps or not until():
                try:
                    worker.step()
                except Exception:
                    self.site.book.broken.append(f"{worker.name}: {traceback.format_exc()}")
                made[worker] += 1
                time.sleep(worker.random.uniform(0, PAUSE_SECONDS))

        with ThreadPoolExecutor(len(made)) as pool:
            list(pool.map(drive, made))

    def close(self) -> None:
        for server in self.servers:
            server.close()
