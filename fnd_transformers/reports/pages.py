"""Results to self-contained pages."""

from typing import Any

from fnd_transformers.explain.summaries import drivers, key_words
from fnd_transformers.reports import charts
from fnd_transformers.reports.environment import render
from fnd_transformers.reports.tables import comparison_table, score_rows, topic_table


def render_explanations(explanations: list[dict[str, Any]], source: str = "") -> str:
    """One text's page, or with a `source` the report on a whole file."""
    if not source:
        return render("explanation.html", explained=explanations[0], key_words=key_words)

    def order(explained: dict[str, Any]) -> tuple[bool, float]:
        truth, label, probabilities = (explained[key] for key in ("truth", "label", "probabilities"))
        return truth == label or truth not in probabilities, -probabilities[label]

    ranked = sorted(explanations, key=order)
    return render("file.html", source=source, ranked=ranked, drivers=drivers(ranked), key_words=key_words)


def render_run(metrics: dict[str, Any], audit: dict[str, Any], examples: list[dict[str, Any]]) -> str:
    return render(
        "run.html",
        metrics=metrics,
        audit=audit,
        examples=examples,
        score_rows=score_rows(metrics),
        curves={name: charts.learning_curves(history) for name, history in metrics["curves"].items()},
        test_charts=charts.roc_and_reliability(metrics["test"]),
    )


def render_audit(audit: dict[str, Any]) -> str:
    return render("audit.html", audit=audit)


def render_comparison(comparison: dict[str, Any], suffix: str) -> str:
    rows = comparison["models"]
    chart = charts.scores_chart(rows) if rows and suffix == "html" else []
    tables = {"table": comparison_table(rows), "topics": topic_table(rows)}
    return render(f"comparison.{suffix}", comparison=comparison, chart=chart, **tables)
