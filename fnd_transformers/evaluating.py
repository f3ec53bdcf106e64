"""`fnd evaluate`: a saved detector on a corpus or a labelled file."""

from typing import Any

import numpy as np
import pandas as pd

from fnd_transformers.data.corpora import is_named, language_of, load_corpus_config, load_rows
from fnd_transformers.data.options import ReadOptions
from fnd_transformers.data.reading import CLEAN, LABEL, PLACE, SPLIT, TEXT, Labels
from fnd_transformers.data.splits import make_splits, usable_rows
from fnd_transformers.detector import Detector
from fnd_transformers.errors import UserError, counted, listing
from fnd_transformers.evaluation.metrics import headline
from fnd_transformers.runtime import say
from fnd_transformers.scoring import score_rows
from fnd_transformers.text.languages import load_language
from fnd_transformers.text.normaliser import Normaliser


def held_out_rows(detector: Detector, source: Any, options: ReadOptions, labels: Labels = "required") -> pd.DataFrame:
    """A corpus's test split, or every row of the user's data unless it marks a test split of its own."""
    manifest = detector.manifest
    rows = load_rows(
        source,
        manifest.language.code,
        detector.read_options(options),
        needs_text=manifest.reads_text,
        labels=labels,
        classes=detector.labels,
    )
    frame = rows.frame
    # Scores on the rows that a model was trained on mean nothing.
    digest = rows.digest() if labels == "required" else None
    own = next((origin for origin in manifest.origins if origin.digest == digest != "no text"), None)
    namesake = next((origin for origin in manifest.origins if origin.name == rows.name), None)
    if is_named(source):
        own = own or namesake
    if labels == "required" and not own:
        related = load_corpus_config(source).related if language_of(source) else [rows.name]
        for name in (origin.name for origin in manifest.origins if origin.name in related):
            say(f"Warning: the model was trained on {name}. Any rows that it has seen will inflate the scores.")
    if is_named(source) or own:
        language = load_language(lang) if (lang := language_of(source)) else manifest.language
        normaliser = Normaliser(**own.normaliser) if own else Normaliser.for_language(language)
        usable = usable_rows(rows, normaliser, bool((frame[TEXT] != "").any()))
        split = own.split if own else {"group_by": rows.group_by}
        frame = make_splits(usable, rows.name, **split)["test"].drop(columns=CLEAN)
    elif (frame[SPLIT] == "test").any():
        frame = frame[frame[SPLIT] == "test"]
    chosen = f"the {len(frame):,} test rows" if len(frame) < len(rows.frame) else f"all {len(frame):,} rows"
    say(f"Using {chosen} of {rows.name}: {'; '.join(rows.taken)}.")
    return frame


def evaluate(detector: Detector, source: Any, options: ReadOptions, engagements: Any = None) -> dict[str, Any]:
    frame = held_out_rows(detector, source, options)
    unlabelled, frame = frame[PLACE][frame[LABEL] == ""].tolist(), frame[frame[LABEL] != ""]
    if unlabelled:
        say(f"Left out {counted(len(unlabelled), 'row')}: no usable label ({listing(unlabelled, 3)}).")
    if frame.empty:
        raise UserError("No row has a label to score against. To label rows, use `fnd predict`.")
    if unknown := sorted(set(frame[LABEL]) - set(detector.labels)):
        raise UserError(
            f"The model's classes are {listing(detector.labels)}, but the data's labels include {listing(unknown)}. "
            "Map them with --fake-label and --real-label."
        )
    scored = score_rows(detector, frame, engagements)
    commonest = np.full_like(scored.truth, np.bincount(scored.truth).argmax())
    baselines = {"majority": headline(scored.truth, commonest, len(detector.labels))}
    return {"model": detector.name, **scored.metrics, "baselines": baselines, "left_out": unlabelled}
