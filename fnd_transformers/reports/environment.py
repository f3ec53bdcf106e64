"""The Jinja environment. Pages are autoescaped; Markdown templates pass users' text through `md`."""

import re
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from fnd_transformers.reports import shading


def percent(share: float | None) -> str:
    """Never rounded up to certainty or down to impossibility."""
    if share is None:
        return "–"
    return f"{share:.0%}" if 0.01 <= share <= 0.99 or share in (0, 1) else ">99%" if share > 0.99 else "<1%"


def with_interval(scores: dict[str, Any]) -> str:
    return "{:.3f} ({:.3f}–{:.3f})".format(scores["macro_f1"], *scores["macro_f1_interval"])


def markdown_text(value: Any) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", " ".join(str(value).split()))


@cache
def environment() -> Environment:
    templates = Environment(
        loader=PackageLoader("fnd_transformers.reports"),
        autoescape=lambda name: bool(name and name.endswith(".html")),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters |= {
        "percent": percent,
        "with_interval": with_interval,
        "md": markdown_text,
        "three": lambda value: "–" if value is None else f"{value:.3f}",
        "count": lambda value: f"{value:,}",
        "direction": shading.direction,
        "language_tag": shading.language_tag,
    }
    templates.globals["stretches"] = shading.stretches
    return templates


def render(template: str, **values: Any) -> str:
    return environment().get_template(template).render(**values)
