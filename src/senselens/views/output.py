"""What `--plot` and `--report` do. Without a path, nothing happens and nothing is imported."""

from senselens.settings import FilePath
from senselens.store import atomic
from senselens.views.chart import ENDINGS, checked

_REPORT_ENDINGS = (".html",)


def check_plot(path: FilePath | None) -> None:
    """Refuse a chart that cannot be written, before the work that it would show."""
    if path is not None:
        checked(path, ENDINGS)


def check_report(path: FilePath | None) -> None:
    """Refuse a report that cannot be written, before the work that it would show."""
    if path is not None:
        checked(path, _REPORT_ENDINGS)


def save_plot(result: object, path: FilePath | None) -> None:
    """Write a result's chart as .svg, .png, .pdf or .html."""
    if path is not None:
        from senselens.views.charts import chart

        chart(result).save(path)


def save_report(result: object, path: FilePath | None) -> None:
    """Write a study's chart, tables, method and provenance as one HTML file."""
    if path is not None:
        path = checked(path, _REPORT_ENDINGS)
        from senselens.views.report import report

        content = report(result)
        with atomic(path) as draft:
            draft.write_bytes(content.encode(errors="replace"))
