"""Tables that the terminal, the pages and the cards share: lists of rows of text, the header first."""

from typing import Any

from fnd_transformers.reports.environment import with_interval

Table = list[list[str]]
_BASELINES = {"svm": "TF-IDF SVM", "majority": "Always the commonest class"}
_HARDER = {
    "test_without_overlap": "without rows also in training",
    "test_shortcuts_masked": "with shortcuts masked",
}


def score_rows(metrics: dict[str, Any]) -> Table:
    name = metrics["model"]
    scored = [(name, metrics["test"], metrics.get("validation"))]
    scored += [(f"{name}, {how}", metrics[key], None) for key, how in _HARDER.items() if key in metrics]
    parts = max((metrics["test"][key] for key in ("per_language", "per_corpus")), key=len)
    scored += [(f"{name}, on {part}", scores, None) for part, scores in parts.items()]
    baselines = metrics["baselines"]
    scored += [
        (title, baselines[key], baselines[key].get("validation"))
        for key, title in _BASELINES.items()
        if key in baselines
    ]
    return [
        ["Model", "Test macro-F1 (95% interval)", "Accuracy", "Texts", "Validation macro-F1"],
        *(
            [
                title,
                with_interval(test),
                f"{test['accuracy']:.3f}",
                f"{test['n']:,}",
                f"{held['macro_f1']:.3f}" if held else "–",
            ]
            for title, test, held in scored
        ),
    ]


def comparison_table(rows: list[dict[str, Any]]) -> Table:
    def against_best(row: dict[str, Any]) -> str:
        return "{by:.3f} (p = {p_value:.3f})".format(**row["behind"]) if "behind" in row else "best"

    return [
        [
            "Model",
            "Macro-F1 (95% interval)",
            "Accuracy",
            "Lowest recall",
            "Behind the best",
            "Validation",
            "Training s",
            "ms per text",
            "MB",
        ],
        *(
            [
                row["model"],
                with_interval(row) + (f" ± {row['spread_of_seeds']:.3f}" if "spread_of_seeds" in row else ""),
                f"{row['accuracy']:.3f}",
                "{1:.3f} ({0})".format(*min(row["recall"].items(), key=lambda item: item[1])),
                against_best(row),
                f"{row['validation_macro_f1']:.3f}",
                f"{row['training_seconds']:.1f}",
                f"{row['detection_ms_per_text']:.2f}",
                f"{row['model_bytes'] / 1e6:.1f}",
            ]
            for row in rows
        ),
    ]


def topic_table(rows: list[dict[str, Any]]) -> Table:
    if not rows or not rows[0]["per_topic"]:
        return []
    scores = ([row["model"], *(f"{score:.3f}" for score in row["per_topic"].values())] for row in rows)
    return [["Model", *rows[0]["per_topic"]], *scores]
