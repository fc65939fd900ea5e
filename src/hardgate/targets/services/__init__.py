"""What a target talks to during a suite: programs on loopback ports, and mock back ends."""

from hardgate.targets.services.group import open_services

__all__ = ["open_services"]
