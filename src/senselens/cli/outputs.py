"""Where a study's result goes: tables, the terminal, a chart and a report."""

import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from senselens.tables import check_not_input, check_output, write_table
from senselens.tables.write import STDOUT
from senselens.views import output as views

_STDOUT = Path(STDOUT)


@dataclass(frozen=True)
class Outputs:
    """The values of `-o`, `--plot` and `--report`."""

    table: Path | None
    plot: Path | None
    report: Path | None

    def check(self, source: str | None, details: Iterable[str] = ()) -> None:
        """Refuse what cannot be written, or would overwrite the input, before the work."""
        for path in (self.table, *self._beside(details).values()):
            check_output(path)
            check_not_input(source, path)
        views.check_plot(self.plot)
        views.check_report(self.report)

    def give(
        self,
        result: Any,
        table: Any,
        details: Mapping[str, Any],
        *,
        show: Callable[[], None],
        json: str | None = None,
        is_prose: bool = False,
    ) -> None:
        """Standard output gets `json`, else what `show` prints for a person, else the table.

        A result that `is_prose` is shown to a pipe too.
        """
        is_shown = not json and self.table != _STDOUT and (is_prose or is_watched())
        if self.table or not (json or is_shown):
            paths = self._beside(details)
            for name, path in paths.items():
                write_table(details[name], path, record={"detail": name})
            # The main table comes last, so that where it stands, the rest is whole too.
            record = result.record | {"details": [path.name for path in paths.values()]}
            write_table(table, self.table, record=record)
        if json:
            print(json.rstrip("\n"))
        if is_shown:
            show()
        views.save_plot(result, self.plot)
        views.save_report(result, self.report)

    def _beside(self, names: Iterable[str]) -> dict[str, Path]:
        """`out.csv` has its examples in `out.examples.csv`."""
        if (path := self.table) is None or path == _STDOUT:
            return {}
        ending = "".join(path.suffixes[-2:]) if path.suffix.lower() == ".gz" else path.suffix
        stem = path.name.removesuffix(ending)
        return {name: path.parent / f"{stem}.{name}{ending}" for name in names}


def is_watched() -> bool:
    """Whether standard output is read by a person rather than by a program."""
    return sys.stdout.isatty()
