"""The kinds of target. Each is imported on first use."""

from importlib import import_module

from hardgate.clients.processes import Processes
from hardgate.model.ports import Target

_BUILT_IN = {
    "command": ("hardgate.targets.command", "CommandTarget"),
    "worker": ("hardgate.targets.worker", "WorkerTarget"),
    "python": ("hardgate.targets.python.target", "PythonTarget"),
    "http": ("hardgate.targets.http", "HttpTarget"),
    "model": ("hardgate.targets.chat_model", "ModelTarget"),
}


def open_target(kind: str, processes: Processes) -> Target:
    """Raises InputError for a plug-in that is missing or broken."""
    if kind not in _BUILT_IN:
        from hardgate.targets.plugin import PluginTarget

        return PluginTarget(kind, processes)
    module, name = _BUILT_IN[kind]
    target: Target = getattr(import_module(module), name)(processes)
    return target
