"""Dates as people type them, without guessing between day and month."""

import re

import pandas as pd

from fnd_transformers.errors import UserError

_NUMERIC = re.compile(r"^\s*(\d{1,2})[/.-](\d{1,2})[/.-]\d{2,4}\b")
_HAS_A_YEAR = re.compile(r"\d{4}|\d+[/.-]\w+[/.-]\d+")


def day_comes_first(values: pd.Series, column: str) -> bool | None:
    """Whether 01/02/2024 is in February, as the column's other dates show. None if it has no such dates."""
    parts = [(int(match[1]), int(match[2]), value) for value in values.unique() if (match := _NUMERIC.match(value))]
    day_first, month_first = any(first > 12 for first, _, _ in parts), any(second > 12 for _, second, _ in parts)
    unclear = [value for first, second, value in parts if first != second]
    if unclear and day_first == month_first:
        raise UserError(
            f"Cannot tell day from month in {unclear[0]!r} of column {column!r}. Write dates as 2024-01-31."
        )
    return day_first if unclear else None


def parse_dates(values: pd.Series, day_first: bool | None) -> pd.Series:
    """Timestamps in UTC; missing where a cell is not a date."""

    def parse(value: str) -> pd.Timestamp:
        if re.fullmatch(r"\d{9,10}|\d{13}", value):
            return pd.Timestamp(int(value), unit="ms" if len(value) == 13 else "s", tz="UTC")
        # A spreadsheet's count of days, from 1954 to 2064.
        if re.fullmatch(r"[2-5]\d{4}(\.\d+)?", value):
            return pd.Timestamp("1899-12-30", tz="UTC") + pd.Timedelta(seconds=round(float(value) * 86400))
        if not _HAS_A_YEAR.search(value):
            return pd.NaT
        dayfirst = bool(day_first and _NUMERIC.match(value))
        return pd.to_datetime(value, errors="coerce", utc=True, format="mixed", dayfirst=dayfirst)

    stripped = values.str.strip()
    dates = pd.to_datetime(stripped, errors="coerce", utc=True, format="ISO8601")
    others = {value: parse(value) for value in stripped[dates.isna()].unique()}
    return dates.fillna(pd.to_datetime(stripped.map(others), utc=True)) if others else dates
