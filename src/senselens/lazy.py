"""Let a package or a class offer names without importing them until they are used."""

from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any


def on_first_use(
    package: str, homes: Mapping[str, str | None]
) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """A package's `__getattr__` and `__dir__`, given the submodule that each name lives in.

    None stands for a name that is a submodule itself. torch takes over a second to import, which
    `--help` and many commands need not pay.
    """

    def find(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        module = import_module(f"{package}.{homes[name] or name}")
        return getattr(module, name) if homes[name] else module

    return find, lambda: sorted(import_module(package).__all__)


class LazyMethod:
    """A method that is the function `name` of a module, whose first parameter is the instance.

    The instance's settings attach their `encoding` and `sheet` to the tables that it is given.
    """

    def __init__(self, module: str, name: str) -> None:
        self._module, self._name = module, name

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        function = getattr(import_module(f"senselens.{self._module}"), self._name)
        method = function.__get__(instance, owner)
        return method if instance is None else instance.settings.reading_files(method)
