"""`fnd evaluate`: a saved detector on a corpus or a labelled file."""

from typing import Any

import numpy as np
import pandas as pd

from fnd_transformers.data.corpora import is_named, load_rows
from fnd_transformers.data.options import ReadOptions
from fnd_transformers.data.reading import CLEAN, LABEL, PLACE, SPLIT, TEXT, Labels
from fnd_transformers.data.splits import make_splits, usable_rows
from fnd_transformers.detector import Detector
from fnd_transformers.errors import UserError, counted, listing
from fnd_transformers.evaluation.metrics import headline
from fnd_transformers.runtime import say
from fnd_transformers.scoring import score_rows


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
    is_own = labels == "required" and manifest.texts_digest == rows.digest() != "no text"
    if not is_own and not is_named(source) and labels == "required" and rows.name == manifest.trained_on:
        say(f"Warning: the model was trained on {rows.name}. Any rows that it has seen will inflate the scores.")
    if is_named(source) or is_own:
        usable = usable_rows(rows, detector.model.task.normaliser, bool((frame[TEXT] != "").any()))
        own = manifest.split if is_own or rows.name == manifest.trained_on else {}
        frame = make_splits(usable, rows.name, **{"group_by": rows.group_by, **own})["test"].drop(columns=CLEAN)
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
