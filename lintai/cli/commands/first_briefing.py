"""The last step of `lintai install`: a preview of the next conversation's briefing."""

from lintai.base.wording import counted
from lintai.cli.output import paint, say
from lintai.clients.hook_call import Call
from lintai.hooks.recalling import recall
from lintai.hooks.running_hook import RunningHook
from lintai.memory.rules import suggestions, upgrade
from lintai.setup.client import Client
from lintai_events.event import event_id

BRIEFING_SECONDS = 60


def show(client: Client) -> None:
    """Prints the briefing that the hook would inject, without capturing or logging anything."""
    memory = client.memory
    if client.options.hooks and memory.switches().memory:
        upgrade.adopt_old_rules(memory)
        call = Call("session-start", "start", event_id(), str(memory.project.checkout))
        if briefing := recall(RunningHook.simulated(call, memory, BRIEFING_SECONDS)).text():
            say("\nThe next conversation starts with this briefing:\n")
            print(paint(briefing, "dim"))
        else:
            say("\nThere is no briefing yet. Memory starts with your next conversation.")
    if count := len(suggestions.suggest(memory)):
        rules = counted(count, "rule")
        say(f"\nlintai can suggest {rules} from what you have said: run `lintai rules suggest`.")
    else:
        say("There are no rules to suggest yet.")
