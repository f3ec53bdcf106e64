"""What several explanations say together: models on one text, and one model across a file."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np

Explained = dict[str, Any]
_KEY_WORDS = 5
_DRIVERS = 15


def key_words(explained: Explained) -> list[str]:
    return [entry["word"] for entry in explained["words"] if entry["clear"]][:_KEY_WORDS]


def agreement(explanations: Sequence[Explained]) -> list[dict[str, Any]]:
    """For each pair of models: the key words that they share, and how their weights correlate."""
    pairs = []
    for first, second in combinations(explanations, 2):
        own, other = ({entry["word"]: entry["weight"] for entry in e["words"]} for e in (first, second))
        weights = np.array([[own[word], other[word]] for word in own if word in other]).reshape(-1, 2)
        same = first["label"] == second["label"]
        # With two classes, support for one is opposition to the other. With more, the weights do not compare.
        comparable = (same or len(first["probabilities"]) == 2) and len(weights) > 2 and weights.std(axis=0).all()
        pairs.append(
            {
                "models": [first["model"], second["model"]],
                "same_label": same,
                "shared_key_words": [word for word in key_words(first) if word in key_words(second)],
                "correlation": float(np.corrcoef(weights.T)[0, 1]) * (1 if same else -1) if comparable else None,
            }
        )
    return pairs


def drivers(explanations: Sequence[Explained]) -> dict[str, list[dict[str, Any]]]:
    """For each class, the words with the most weight towards it over all texts."""
    labels = list(explanations[0]["probabilities"])
    found: dict[str, dict[str, list[dict[str, Any]]]] = {label: defaultdict(list) for label in labels}
    for number, explained in enumerate(explanations):
        others = [label for label in labels if label != explained["label"]]
        for entry in ({**entry, "text": number} for entry in explained["words"] if entry["clear"]):
            word = entry["word"].casefold()
            found[explained["label"]][word].append(entry)
            if len(others) == 1:
                found[others[0]][word].append({**entry, "weight": -entry["weight"]})
    summary = {}
    for label, words in found.items():
        totals: list[dict[str, Any]] = [
            {
                "word": word,
                "weight": sum(e["weight"] for e in entries),
                "texts": len({e["text"] for e in entries}),
                "shortcut": any(e["shortcut"] for e in entries),
            }
            for word, entries in words.items()
        ]
        summary[label] = sorted((total for total in totals if total["weight"] > 0), key=lambda t: -t["weight"])[
            :_DRIVERS
        ]
    return summary
