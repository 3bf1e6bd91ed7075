"""Where a study's result goes: tables, the terminal, a chart and a report."""

import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from senselens.cli.guard import STDOUT, side_files
from senselens.tables import check_output, write_table
from senselens.views import output as views


@dataclass(frozen=True)
class Outputs:
    """The values of `-o`, `--plot` and `--report`."""

    table: Path | None
    plot: Path | None
    report: Path | None

    def check(self) -> None:
        """Refuse what cannot be written, before the work."""
        check_output(self.table)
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
        is_shown = not json and self.table != STDOUT and (is_prose or is_watched())
        if self.table or not (json or is_shown):
            paths = side_files(self.table, details)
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


def is_watched() -> bool:
    """Whether standard output is read by a person rather than by a program."""
    return sys.stdout.isatty()
