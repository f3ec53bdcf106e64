"""Training on one corpus and testing on another.

Usage: python benchmarks/transfer.py RUNS_FOLDER MODEL CORPUS ...

There is a model for each corpus and one for all of them. Test rows with a copy or near-copy among the rows that a
model learned from are left out of its score, unless they are its own corpus's.
"""

import sys
from pathlib import Path

import numpy as np
from common import corpus, header, row

from fnd_transformers.compare import finished_run
from fnd_transformers.data.duplicates import copy_groups
from fnd_transformers.data.reading import CLEAN, SPLIT
from fnd_transformers.dataset import Data
from fnd_transformers.evaluation.metrics import confusion_matrix, macro_f1
from fnd_transformers.runtime import use_threads
from fnd_transformers.settings import resolve_settings
from fnd_transformers.study import Study

FEWEST_ROWS = 50

if __name__ == "__main__":
    folder, model, *names = sys.argv[1:]
    use_threads()
    corpora = {name: corpus(name) for name in names}
    frames = [data.splits.frame for data in corpora.values()]
    everything = copy_groups([text for frame in frames for text in frame[CLEAN]])
    groups = np.split(everything, np.cumsum([len(frame) for frame in frames])[:-1])
    tested = {name: own[frame[SPLIT] == "test"] for name, frame, own in zip(names, frames, groups, strict=True)}
    learned = {name: own[frame[SPLIT] != "test"] for name, frame, own in zip(names, frames, groups, strict=True)}
    header("Trained on", *names)
    for sources in [*([name] for name in names), names]:
        settings = resolve_settings(
            {"data": sources, "model": model, "output_dir": Path(folder, model, "+".join(sources))}
        )
        data = corpora[sources[0]] if len(sources) == 1 else Data.load(settings.run)
        detector, cells = finished_run(Study(data), settings, overwrite=False).detector, []
        for name, target in corpora.items():
            fresh = ~np.isin(tested[name], [] if name in sources else learned[sources[0]])
            predicted = detector.predict_proba(target.inputs("test").texts).argmax(axis=1)
            score = macro_f1(confusion_matrix(target.truth("test")[fresh], predicted[fresh], len(target.labels)))
            cells.append(f"{score:.3f}" if fresh.sum() >= FEWEST_ROWS else "seen")
        row(sources[0] if len(sources) == 1 else "all of them", *cells)
