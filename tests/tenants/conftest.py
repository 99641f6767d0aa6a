from tests.support.users import folder, memory, server, user

__all__ = ["folder", "memory", "server", "user"]
