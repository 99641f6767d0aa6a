from tests.support.users import either, folder, memory, place, server, user

__all__ = ["either", "folder", "memory", "place", "server", "user"]
