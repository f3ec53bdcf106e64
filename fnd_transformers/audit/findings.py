"""A dataset to findings."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import regex

from fnd_transformers.audit.label_errors import find_label_errors
from fnd_transformers.audit.overlap import find_duplicates, overlap_between_splits
from fnd_transformers.audit.shortcuts import find_shortcuts
from fnd_transformers.data.reading import CLEAN, LABEL, PLACE
from fnd_transformers.errors import counted
from fnd_transformers.models.contract import Inputs, Task
from fnd_transformers.text.scripts import main_script

Audit = dict[str, Any]
_MASKED = 10
_LENGTH_LIMITS = (128, 256, 512)


def audit_rows(
    everything: pd.DataFrame, split: pd.DataFrame, studied: pd.DataFrame, inputs: Inputs, task: Task
) -> Audit:
    """Copies are counted in `everything` and overlap in `split`. Whatever is learned comes from `studied` alone."""
    has_text = bool((studied[CLEAN] != "").any())
    scripts = everything[CLEAN].map(main_script)
    foreign = everything[PLACE][scripts.notna() & ~scripts.isin(task.language.scripts)].tolist()
    words = np.array([text.count(" ") + 1 for text in everything[CLEAN]])
    return {
        "rows": len(everything),
        "classes": {label: int(count) for label, count in sorted(everything[LABEL].value_counts().items())},
        "duplicates": find_duplicates(everything),
        "overlap": overlap_between_splits(split),
        "shortcuts": find_shortcuts(studied),
        "label_errors": find_label_errors(studied, inputs, task) if has_text else {"count": 0, "rows": []},
        "other_script": {"expected": " or ".join(task.language.scripts), "count": len(foreign), "rows": foreign[:50]},
        "words_beyond": {
            str(limit): float(np.maximum(words - limit, 0).sum() / words.sum()) for limit in _LENGTH_LIMITS
        },
    }


def summarise(audit: Audit) -> list[str]:
    """The findings in a few sentences. They hold counts and cues, and never a row."""
    copies, classes, lines = audit["duplicates"], audit["classes"], []
    if copies["exact_after_normalising"] or copies["near"]:
        lines.append(
            f"{counted(copies['exact'], 'exact duplicate')} ({copies['exact_after_normalising']:,} once normalised), "
            f"{counted(copies['near'], 'near-duplicate')}, "
            f"and {counted(copies['conflicting_labels'], 'text')} with conflicting labels."
        )
    lines += [
        f"{found['rows']:,} of the {found['total']:,} rows of {found['of']} have a copy or near-copy in {found['in']}."
        for found in audit["overlap"]
    ]
    for removed, opening in ((False, "Shortcuts that predict the label"), (True, "Shortcuts already removed")):
        cues = [describe(shortcut) for shortcut in audit["shortcuts"] if shortcut["removed"] == removed]
        if cues:
            lines.append(f"{opening}: {'; '.join(cues[:4])}" + (f"; and {len(cues) - 4} more." if cues[4:] else "."))
    if audit["label_errors"]["count"]:
        lines.append(f"Out-of-fold predictions firmly dispute {counted(audit['label_errors']['count'], 'label')}.")
    if len(classes) == 1:
        lines.append(f"Every row has the label {min(classes)!r}, so there is nothing to train on.")
    if max(classes.values()) >= 2 * min(classes.values()):
        lines.append("The classes are uneven: " + ", ".join(f"{n:,} {label}" for label, n in classes.items()) + ".")
    if (script := audit["other_script"])["count"]:
        lines.append(f"{script['count']:,} of {audit['rows']:,} rows are not mainly in {script['expected']} script.")
    if audit["words_beyond"]["128"] >= 0.1:
        beyond = audit["words_beyond"]
        lines.append(
            f"{beyond['128']:.0%} of all words come after a text's 128th, and {beyond['512']:.0%} after its 512th."
        )
    return lines or ["No duplicates, overlap or shortcuts were found."]


def describe(shortcut: dict[str, Any]) -> str:
    if shortcut["kind"] == "column":
        return f"the column {shortcut['cue']!r} ({shortcut['accuracy_alone']:.0%} balanced accuracy alone)"
    if shortcut["kind"] == "length":
        return (
            "text length (median words: " + ", ".join(f"{n:g} {k}" for k, n in shortcut["median_words"].items()) + ")"
        )
    cue = repr(shortcut["cue"]) if shortcut["kind"] == "token" else shortcut["cue"]
    return f"{cue} (" + ", ".join(f"{rate:.0%} of {label}" for label, rate in shortcut["rates"].items()) + ")"


def shortcut_words(audit: Audit) -> list[str]:
    cues = (shortcut["cue"] for shortcut in audit["shortcuts"] if shortcut["kind"] == "token")
    sites = (s["cue"].removeprefix("a link to ") for s in audit["shortcuts"] if s["cue"].startswith("a link to "))
    return sorted({*cues, *(word for site in sites for word in ("https", *site.split(".")))})


def without_shortcuts(texts: Sequence[str], audit: Audit) -> tuple[list[str], list[str]]:
    """The texts with the strongest remaining cues blanked, and those cues."""
    strongest = [shortcut for shortcut in audit["shortcuts"] if shortcut["pattern"] and not shortcut["removed"]][
        :_MASKED
    ]
    masked = list(texts)
    for shortcut in strongest:
        pattern = regex.compile(shortcut["pattern"])
        masked = [pattern.sub(" ", text) for text in masked]
    return masked, [shortcut["cue"] for shortcut in strongest]
