"""`lintai status`."""

from lintai.base.settings import OFF
from lintai.base.times import parse_time
from lintai.base.wording import counted, local_time
from lintai.cli.maintenance import run_maintenance
from lintai.cli.opening import open_memory
from lintai.cli.options import HERE, AsJson, ProjectArgument, Provider, SettingsFile
from lintai.cli.output import print_json, print_table, say
from lintai.clients import DEFAULT_PROVIDER
from lintai.memory.status import full_status
from lintai.setup.client import hook_status


def status(
    project: ProjectArgument = HERE,
    provider: Provider = DEFAULT_PROVIDER,
    as_json: AsJson = False,
    settings_file: SettingsFile = None,
) -> None:
    """Show whether memory is working, what the store contains, and recent errors.

    Examples:
      lintai status
    """
    memory = open_memory(provider, project)
    run_maintenance(memory)
    found = full_status(memory) | hook_status(memory, settings_file)
    if as_json:
        print_json(found)
        return
    say(found["status_line"])
    if found["store"] or found["memory_enabled"]:
        for cause in found["hook_problems"]:
            say(f"No hook runs. {cause}")
    if not found["store"]:
        will_start = found["memory_enabled"] and found["hooks_run"]
        remedy = "The next conversation starts it." if will_start else "Run `lintai install` there."
        say(f"{found['root']} has no memory yet. {remedy}")
        return
    memories = counted(found["memories"], "memory", "memories")
    kept, recordings_kept = _kept(found["retention"]), _kept(found["recording_retention"])
    rows = [
        ("Client", memory.adapter.title),
        ("Store", f"{found['store']} ({found['disk_bytes'] / 1e6:.1f} MB)"),
        (
            "Disk",
            ", ".join(f"{part} {n / 1e6:.1f} MB" for part, n in found["disk"].items() if n >= 5e4),
        ),
        ("Keeps", f"memories {kept}, recordings {recordings_kept}"),
        ("Scope", found["scope"]),
        ("Stored", f"{memories}, {counted(found['sessions'], 'conversation')}"),
        ("Log", f"{counted(found['events'], 'event')}, {found['projection_lag']} not indexed yet"),
        ("Errors", f"{found['fault_count'] or 'none'} in the last day"),
    ]
    if (backup := found["backup"])["error"] or backup["path"]:
        rows.append(("Copy", f"behind. {backup['error']}" if backup["error"] else backup["path"]))
    if (storage := found["storage"])["url"]:
        rows.append(("Shared", f"{storage['name']} in {storage['url']}"))
        rows.append(("Database", storage["error"] or "answers"))
    if storage["unsent"]:
        rows.append(
            ("Unsent", f"{counted(storage['unsent'], 'event')}, kept until the database answers")
        )
    if storage["unshared"]:
        own = counted(storage["unshared"], "memory", "memories")
        rows.append(("Only here", f"{own}; `lintai export | lintai restore` shares them"))
    if found["purge_pending"]:
        rows.append(("Cleanup", "unfinished: forgotten text is hidden, but may remain in files"))
    print_table(rows)
    for fault in found["faults"]:
        say(f"  {local_time(parse_time(fault['time']))}  {fault['where']}: {fault['message']}")
    if found["faults"]:
        say("`lintai doctor` looks for the cause.")


def _kept(limit: str) -> str:
    return "for ever" if limit == OFF else f"for {limit}"
