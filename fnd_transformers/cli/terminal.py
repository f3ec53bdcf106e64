"""Results for the terminal. Users' text is printed as it is, never as markup or control codes."""

import re
import sys
from collections.abc import Sequence
from typing import Any


def plain(text: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)


def print_table(rows: Sequence[Sequence[str]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table(*map(plain, rows[0]), box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for row in rows[1:]:
        table.add_row(*map(plain, row))
    Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 200).print(table)


def print_run(run: Any) -> None:
    from fnd_transformers.reports.tables import score_rows

    print_table(score_rows(run.metrics))
    for warning in run.metrics["warnings"]:
        print(f"WARNING: {warning}")
    if caveat := run.metrics["data"]["caveat"]:
        print(caveat)
    print(f"Model: {run.path / 'model'}\nReport: {run.report}")
