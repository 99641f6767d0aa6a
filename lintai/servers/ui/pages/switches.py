"""The two switches of each client, and the state of the store."""

from lintai.base.errors import LintaiError
from lintai.clients import PROVIDERS
from lintai.memory.status import full_status
from lintai.servers.ui.visit import View, Visit


def page(visit: Visit) -> View:
    states = {provider: visit.site.memory(provider).switches() for provider in PROVIDERS}
    return View("switches", {"states": states, "status": full_status(visit.memory)})


def flip(visit: Visit) -> str:
    memory, on = visit.site.memory(visit["provider"]), bool(visit["on"])
    match visit["switch"]:
        case "memory" if on:
            memory.enable()
            done = "Memory is on"
        case "memory":
            memory.disable()
            done = "Memory is off. What is stored stays"
        case "recording":
            memory.set_recording(on)
            done = f"Recording is {'on' if on else 'off'}"
        case _:
            raise LintaiError("There are two switches: memory and recording.")
    back = visit.done(f"{memory.adapter.title}: {done}.", "switches")
    return f"{back}#{visit['switch']}-{memory.provider}"  # The switch keeps the keyboard's focus.
