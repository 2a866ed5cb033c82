"""Acting on a module once the program imports it, where importing it ourselves would be slow."""

import importlib.util
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


class _Watcher:
    def __init__(self, name: str, action: Callable[[], None]) -> None:
        self.name, self._action = name, action

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        if name != self.name:
            return None
        sys.meta_path.remove(self)
        spec: Any = importlib.util.find_spec(name)
        execute = spec.loader.exec_module

        def execute_and_act(module: ModuleType) -> None:
            execute(module)
            self._action()

        spec.loader.exec_module = execute_and_act
        return spec  # type: ignore[no-any-return]


def when_imported(name: str, action: Callable[[], None]) -> None:
    """Run `action` at once if the module has been imported, and otherwise as soon as it is."""
    if name in sys.modules:
        action()
    elif not any(isinstance(each, _Watcher) and each.name == name for each in sys.meta_path):
        sys.meta_path.insert(0, _Watcher(name, action))
