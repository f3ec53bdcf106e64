"""Charts as inline SVG. Their text stays text, so the browser draws labels in any script."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from markupsafe import Markup

# Okabe and Ito's colours, which stay apart under colour blindness.
_COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"]
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "fnd",
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "font.size": 10,
}


@contextmanager
def _chart(out: list[Markup], x: str, y: str, size: tuple[float, float] = (4.2, 3.1)) -> Iterator[Any]:
    import matplotlib
    from matplotlib.figure import Figure

    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure(figsize=size, layout="constrained")
        axes = figure.subplots()
        axes.set(xlabel=x, ylabel=y)
        axes.set_prop_cycle(color=_COLOURS)
        yield axes
        if axes.get_legend_handles_labels()[0]:
            axes.legend()
        svg = io.StringIO()
        figure.savefig(svg, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    # matplotlib escapes the text inside its SVG.
    out.append(Markup("<svg" + svg.getvalue().partition("<svg")[2]))


def learning_curves(history: list[dict[str, float]]) -> list[Markup]:
    def series(key: str) -> tuple[list[float], list[float]]:
        return [log["epoch"] for log in history if key in log], [log[key] for log in history if key in log]

    charts: list[Markup] = []
    with _chart(charts, "Epoch", "Loss") as axes:
        axes.plot(*series("loss"), label="training")
        axes.plot(*series("eval_loss"), "o--", label="validation")
    with _chart(charts, "Epoch", "Validation macro-F1") as axes:
        axes.plot(*series("eval_macro_f1"), "o-")
    return charts


def roc_and_reliability(scores: dict[str, Any]) -> list[Markup]:
    charts: list[Markup] = []
    with _chart(charts, "False positive rate", "True positive rate") as axes:
        axes.plot([0, 1], [0, 1], ":", color="grey")
        for label, curve in scores["roc"].items():
            axes.plot(
                curve["false_positive_rate"], curve["true_positive_rate"], label=f"{label} (AUC {curve['auc']:.3f})"
            )
    with _chart(charts, "Confidence (marks sized by texts)", "Share right") as axes:
        bins = scores["reliability"]
        lowest = min(0.5, *(part["confidence"] for part in bins))
        axes.plot([lowest, 1], [lowest, 1], ":", color="grey", label="perfectly calibrated")
        sizes = [15 + 250 * part["n"] / scores["n"] for part in bins]
        axes.scatter([part["confidence"] for part in bins], [part["accuracy"] for part in bins], sizes, clip_on=False)
    return charts


def scores_chart(rows: list[dict[str, Any]]) -> list[Markup]:
    charts: list[Markup] = []
    with _chart(charts, "Test macro-F1, with its 95% interval", "", (7, 0.9 + 0.3 * len(rows))) as axes:
        places = range(len(rows))
        axes.hlines(places, *zip(*(row["macro_f1_interval"] for row in rows), strict=True))
        axes.plot([row["macro_f1"] for row in rows], places, "o")
        axes.set_yticks(places, [row["model"] for row in rows])
        axes.set_ylim(len(rows) - 0.5, -0.5)
        axes.grid(axis="x", color="#e3e3e3")
    return charts
