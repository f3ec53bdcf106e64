"""`fnd explain`: several models, and whole files."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd

from fnd_transformers.data.reading import LABEL, PLACE, TEXT
from fnd_transformers.detector import Detector
from fnd_transformers.explain.summaries import agreement
from fnd_transformers.explanation import save_explanations
from fnd_transformers.runtime import progress, say


def explain_with_all(
    detectors: Mapping[str, Detector], text: str, context: Any, engagements: Any, options: dict[str, Any]
) -> dict[str, Any]:
    """The first model's explanation, with the others' and their agreement inside it."""
    first, *others = (
        {**detector.explain(text, context, engagements, **options).to_dict(), "model": name}
        for name, detector in detectors.items()
    )
    return {**first, "others": others, "agreement": agreement([first, *others])} if others else first


def explain_rows(
    detectors: Mapping[str, Detector],
    frame: pd.DataFrame,
    engagements: Any,
    options: dict[str, Any],
    output: Path,
    source: str,
    limit: int | None = None,
) -> None:
    """Each finished text goes to a journal beside the output, from which the same command carries on."""
    journal = output.with_name(f"{output.name}.unfinished")
    partial = output.with_stem(f"{output.stem}.unfinished")
    finished, is_cut, frame = dict(_read_journal(journal)), len(frame[:limit]) < len(frame), frame[:limit]
    # The temperature is fitted to the model's answers, so it tells apart weights that have the same settings.
    models = [(name, d.manifest.model_dump(), d.model.spec, d.model.temperature) for name, d in detectors.items()]
    job_digest, results = hashlib.sha256(str([options, models]).encode()), []
    journal.parent.mkdir(parents=True, exist_ok=True)
    try:
        with journal.open("a", encoding="utf-8") as file, progress("Explaining", total=len(frame), unit="text") as bar:
            for row in frame.to_dict("records"):
                read = [detector.context_values(row, engagements, 1) for detector in detectors.values()]
                digest = job_digest.copy()
                digest.update(str([row[TEXT], [values.to_csv() for values in read if values is not None]]).encode())
                if (key := digest.hexdigest()) not in finished:
                    finished[key] = explain_with_all(detectors, row[TEXT], row, engagements, options)
                    # The line break comes first, so that a line cut short by a kill spoils no other.
                    print("\n" + json.dumps([key, finished[key]]), end="", file=file, flush=True)
                results.append({**finished[key], "row": row[PLACE], "truth": row[LABEL] or None})
                bar.update()
    except KeyboardInterrupt:
        say(f"Stopped after {len(results):,} of {len(frame):,} texts. Repeat the command to carry on.")
        if results:
            save_explanations(results, partial, f"{source} (unfinished: it has {len(frame):,})")
            say(f"Report so far: {partial}")
        raise
    save_explanations(results, output, source)
    if not is_cut or len(finished) <= len(results):
        journal.unlink()
        partial.unlink(missing_ok=True)


def _read_journal(journal: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    for line in journal.read_text(encoding="utf-8").split("\n") if journal.exists() else ():
        with suppress(ValueError):
            yield json.loads(line)
