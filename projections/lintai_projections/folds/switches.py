"""The memory and recording switches of one provider on one node.

So few events affect them that they are folded straight from the log on every read. They are
therefore correct even while the other projections lag.
"""

from msgspec import Struct
from msgspec.structs import replace

from lintai_events.bodies import MemoryDisabled, MemoryEnabled
from lintai_events.event import Event
from lintai_events.recorded import RecordingSet

EVENT_TYPES = tuple(body.__name__ for body in (MemoryEnabled, MemoryDisabled, RecordingSet))


class Switches(Struct, frozen=True):
    memory: bool = True
    recording: bool = False
    flips: tuple[int, ...] = ()  # When memory went off, on, off, ...
    recording_flips: tuple[int, ...] = ()  # When recording went on, off, on, ...
    until_install: bool = False  # Memory is off, and the next `install` turns it on.

    def was_off(self, start: int, end: int) -> bool:
        """Returns whether memory was off at any moment of that span."""
        ons = (*self.flips[1::2], float("inf"))
        return any(off <= end and start < on for off, on in zip(self.flips[::2], ons, strict=False))

    def was_recording(self, start: int, end: int) -> bool:
        """Returns whether recording was on throughout that span."""
        flips = (*self.recording_flips, float("inf"))
        spans = zip(flips[::2], flips[1::2], strict=False)
        return any(on <= start and end <= off for on, off in spans)


def fold(state: Switches, event: Event) -> Switches:
    """The two switches are independent, unless an event that enables memory says otherwise."""
    flipped = (*state.flips, event.time)
    match event.body:
        case MemoryEnabled(starts_recording=starts_recording):
            state = replace(state, memory=True, flips=state.flips if state.memory else flipped)
            state = replace(state, until_install=False)
            return _with_recording(state, state.recording or starts_recording, event.time)
        case MemoryDisabled(until_install=until_install):
            state = replace(state, until_install=until_install)
            return replace(state, memory=False, flips=flipped if state.memory else state.flips)
        case RecordingSet(on=on):
            return _with_recording(state, on, event.time)
    return state


def _with_recording(state: Switches, on: bool, time: int) -> Switches:
    if on == state.recording:
        return state
    return replace(state, recording=on, recording_flips=(*state.recording_flips, time))
