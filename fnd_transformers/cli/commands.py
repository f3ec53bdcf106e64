"""The commands that use a model or look at data."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from fnd_transformers.cli.arguments import (
    check_output,
    check_text_or_data,
    load_detector,
    load_detectors,
    load_engagements,
    read_options,
)
from fnd_transformers.cli.flags import DataFlags, ExplainFlags, ReadFlags, Text, given
from fnd_transformers.cli.terminal import plain, print_table
from fnd_transformers.errors import UserError
from fnd_transformers.files import to_json, write_json, write_text

Output = Annotated[Path | None, Parameter(alias="-o")]


def predict(
    model: str,
    /,
    *,
    text: Text = None,
    data: str | None = None,
    output: Output = None,
    engagements: str | None = None,
    reading: ReadFlags | None = None,
) -> None:
    """Label a text, or each row of a file.

    Args:
        model: A run folder, its model/ folder or a Hub id.
        text: One text.
        data: A file, folder, zip or Hub dataset, or a corpus's test split.
        output: A .csv, .jsonl or .xlsx file. Default: JSON Lines on standard output.
        engagements: A file of article, user and time, for a model trained with one.
    """
    from fnd_transformers.data.writing import WRITERS
    from fnd_transformers.predicting import predict_source, write_predictions

    check_text_or_data(text, data)
    check_output(output, tuple(WRITERS), data, engagements)
    detector = load_detector(model)
    if data is not None:
        return predict_source(detector, data, read_options(reading), load_engagements(engagements), output)
    write_predictions(detector, ["text"], ({"text": text, **row} for row in detector.predict([text])), output)


def explain(
    *models: str,
    text: Text = None,
    data: str | None = None,
    output: Output = None,
    limit: int | None = None,
    engagements: str | None = None,
    explaining: ExplainFlags | None = None,
    reading: ReadFlags | None = None,
) -> None:
    """Show which words drove a prediction, for one model or several side by side.

    Args:
        models: Run folders, their model/ folders or Hub ids.
        text: One text.
        data: A file, or a corpus's test split. An interrupted file carries on where it stopped.
        output: A .html or .json file. Default: JSON on standard output, for one text.
        limit: Explain only the first so many rows.
        engagements: A file of article, user and time, for a model trained with one.
    """
    from fnd_transformers.evaluating import held_out_rows
    from fnd_transformers.explaining import explain_rows, explain_with_all
    from fnd_transformers.explanation import save_explanations

    check_text_or_data(text, data)
    check_output(output, (".html", ".json"), data, engagements)
    if (data is not None and output is None) or (limit is not None and limit < 1):
        raise UserError("Use it as: fnd explain MODEL... --data FILE --output REPORT.html [--limit ROWS]")
    detectors = load_detectors(models)
    if data is not None and output is not None:
        frame = held_out_rows(next(iter(detectors.values())), data, read_options(reading), labels="optional")
        source = Path(data).resolve().name
        explain_rows(detectors, frame, load_engagements(engagements), given(explaining), output, source, limit)
    else:
        explained = [explain_with_all(detectors, text or "", None, None, given(explaining))]
        if output is None:
            return print(to_json(explained), end="")
        save_explanations(explained, output)
    print(f"Report: {output}")


def evaluate(
    model: str, /, *, data: str, output: Output = None, engagements: str | None = None, reading: ReadFlags | None = None
) -> None:
    """Score a saved detector on labelled data.

    Args:
        model: A run folder, its model/ folder or a Hub id.
        data: A labelled file, or a corpus's test split.
        output: A .json file for every score.
        engagements: A file of article, user and time, for a model trained with one.
    """
    from fnd_transformers import evaluating
    from fnd_transformers.reports.tables import score_rows

    check_output(output, (".json",), data, engagements)
    scores = evaluating.evaluate(load_detector(model), data, read_options(reading), load_engagements(engagements))
    print_table([row[:-1] for row in score_rows({**scores, "test": scores})])
    print(
        f"Verdicts given: {scores['verdicts']['answered']:.0%}. Calibration error: {scores['calibration_error']:.3f}."
    )
    if scores["predicts_one_class"]:
        print("WARNING: The model gives every text the same label.")
    if output:
        write_json(output, scores)


def audit(
    *,
    against: list[str] | None = None,
    output: Output = None,
    source: DataFlags | None = None,
    reading: ReadFlags | None = None,
) -> None:
    """Find duplicates, overlap, shortcuts and doubtful labels in a dataset.

    Args:
        against: Another corpus or file to check for overlap. May be repeated.
        output: A .html or .json file for the full findings.
    """
    from fnd_transformers import auditing
    from fnd_transformers.config import checked
    from fnd_transformers.reports.pages import render_audit
    from fnd_transformers.settings import DataSettings, with_language_defaults

    settings = checked(DataSettings, with_language_defaults(given(source, reading)))
    check_output(
        output, (".html", ".json"), settings.data, settings.validation_data, settings.test_data, *(against or ())
    )
    findings = auditing.audit(settings, against or ())
    for line in findings["summary"]:
        print(f"- {plain(line)}")
    if output:
        write_text(output, to_json(findings) if output.suffix.lower() == ".json" else render_audit(findings))
        print(f"Report: {output}")


def list_(what: Literal["models", "corpora"], /) -> None:
    """Name the models or the corpora."""
    from fnd_transformers.config import read_yaml, shipped

    def inherited(name: str, key: str) -> str:
        values = read_yaml(shipped(what)[name])
        return values[key] if key in values else inherited(values["extends"], key)

    kind = "family" if what == "models" else "lang"
    rows = [[name, inherited(name, kind), inherited(name, "description")] for name in shipped(what)]
    sample = [["sample", "all", "100 invented, model-written texts for each language"]] if what == "corpora" else []
    print_table([["Name", kind.title(), "Description"], *sorted(rows, key=lambda row: row[1]), *sample])


COMMANDS = (predict, explain, evaluate, audit, list_)
