"""The managed settings with which an organisation keeps a user's hooks from running."""

import tomllib
from base64 import b64decode
from collections.abc import Iterator
from contextlib import suppress

from lintai.clients.config_files.toml_file import TomlFile
from lintai.clients.fields import object_of, text_of
from lintai.clients.wiring import managed_settings
from lintai.clients.wiring.interface import Obstacle, every_hook
from lintai.clients.wiring.managed_settings import Managed


def layers(name: str, preference: str = "") -> list[Managed]:
    """Reads a file in /etc/codex (also on macOS), and then its device profile counterparts."""
    found = list(
        managed_settings.read(
            lambda path: TomlFile(path).data, managed_settings.ROOT / "etc/codex" / name
        )
    )
    for path, data in managed_settings.preferences("com.openai.codex") if preference else ():
        with suppress(ValueError):
            text = b64decode(text_of(data, preference)).decode()
            found.append(Managed(path, tomllib.loads(text)))
    return found


def obstacles(*configs: TomlFile) -> Iterator[Obstacle]:
    """Reports the settings that block hooks.

    `configs` are the user's and the project's. A later layer overrides an earlier one.
    """
    requirements = layers("requirements.toml", "requirements_toml_base64")
    key = "allow_managed_hooks_only"
    for path, data in [layer for layer in requirements if key in layer.data][-1:]:
        if data[key] is True:
            problem = f"{path} sets {key}, so nothing is captured."
            yield Obstacle(problem, managed_settings.REMEDY, stops=every_hook)
    own = [Managed(config.path, config.data) for config in configs]
    enforced = [*layers("managed_config.toml", "config_toml_base64"), *requirements]
    switches = [
        (layer, name, features[name])
        for layer in (*layers("config.toml"), *own, *enforced)
        for name in ("codex_hooks", "hooks")
        if name in (features := object_of(layer.data, "features"))
    ]
    for layer, name, is_on in switches[-1:]:
        if is_on is False:
            problem = f"{layer.path} turns features.{name} off, so nothing is captured."
            remedy = "Remove that setting." if layer in own else managed_settings.REMEDY
            yield Obstacle(problem, remedy, stops=every_hook)
