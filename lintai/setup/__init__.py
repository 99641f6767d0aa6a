"""Installs lintai into a client, uninstalls it, and checks that it works.

The adapters in `lintai.clients` know each client's files, and return plans of edits. This package
decides which plans are needed, checks them, writes them, and records which projects use which
client. Every edit is planned and checked before the first is written. Read `install.py` first, then
`changes.py`. `client.py` inspects one client's current settings, and `doctor/` is `lintai doctor`.

A profile is one set of a client's user-level settings, identified by the path of its hooks file. A
user may have several, for example through `CLAUDE_CONFIG_DIR`.
"""
