"""Words, formatting, lengths and columns that predict the label nearly alone."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
import regex
from scipy import sparse, stats

from fnd_transformers.config import CONFIG_DIR, read_yaml
from fnd_transformers.context.columns import kind_of, parse_numbers, parse_seconds
from fnd_transformers.data.reading import CLEAN, LABEL, PLACE, TEXT, user_columns
from fnd_transformers.data.sources import HAD_BOM
from fnd_transformers.text.scripts import without_addresses
from fnd_transformers.text.words import split_words

Shortcut = dict[str, Any]

# The chance of any false finding of one kind, where labels are random.
_FALSE_ALARM = 0.002
_MOST_WORDS = 20
_EXAMPLES = 2
_SITE = regex.compile(r"https?://(?:www\.)?([\w.-]+)")


def find_shortcuts(frame: pd.DataFrame) -> list[Shortcut]:
    """Strongest first. `strength` is about how far the cue alone gets above chance, from 0 to 1."""
    rows = _Rows(frame)
    if len(rows.labels) < 2:
        return []
    words = [split_words(without_addresses(text).casefold()) for text in frame[TEXT]]
    patterns = list(_patterns(rows))
    named = {shortcut["cue"].casefold().strip("()") for shortcut in patterns}
    tokens = [shortcut for shortcut in _tokens(rows, words) if shortcut["cue"] not in named]
    found = [*patterns, *tokens, *_byte_order_mark(rows), *_length(rows, words), *_columns(rows)]
    return sorted(found, key=lambda shortcut: -shortcut["strength"])


class _Rows:
    def __init__(self, frame: pd.DataFrame) -> None:
        self.frame = frame
        self.truth, labels = pd.factorize(frame[LABEL], sort=True)
        self.labels = list(labels)
        self.sizes = np.bincount(self.truth)

    def by_class(self, values: np.ndarray) -> dict[str, float]:
        return dict(zip(self.labels, values.tolist(), strict=True))

    def counts(self, present: np.ndarray) -> np.ndarray:
        return np.bincount(self.truth[present], minlength=len(self.labels))

    def strengths(self, counts: np.ndarray, least_gap: float, tested: int) -> np.ndarray:
        """For counts shaped (cues, classes): each cue's strength for each class, or 0 where it is no shortcut.

        A shortcut is much commoner in one class, or fairly common there and almost absent elsewhere.
        """
        totals = counts.sum(axis=1, keepdims=True)
        inside, outside = counts / self.sizes, (totals - counts) / (self.sizes.sum() - self.sizes)
        striking = (inside - outside >= least_gap) | ((inside >= 0.08) & (inside >= 10 * outside))
        cues, classes = np.nonzero(striking)
        chance = stats.hypergeom.sf(counts[cues, classes] - 1, self.sizes.sum(), self.sizes[classes], totals[cues, 0])
        striking[cues, classes] = chance * tested * len(self.labels) < _FALSE_ALARM
        return np.where(striking, (inside - outside) ** 2 / np.maximum(inside + outside, 1e-9), 0)

    def cue(self, kind: str, name: str, counts: np.ndarray, strengths: np.ndarray, pattern: str | None) -> Shortcut:
        label = int(strengths.argmax())
        shortcut = {"kind": kind, "cue": name, "label": self.labels[label], "strength": float(strengths[label])}
        shortcut |= {"rates": self.by_class(counts / self.sizes), "pattern": pattern, "removed": True, "examples": []}
        if pattern:
            search, own = regex.compile(pattern).search, self.frame[self.truth == label]
            # Judged on the first rows that have the cue, which is enough to tell gone from kept.
            matches = (
                (search(text), clean, place)
                for text, clean, place in zip(own[TEXT], own[CLEAN], own[PLACE], strict=True)
            )
            hits = [hit for _, hit in zip(range(200), (hit for hit in matches if hit[0]), strict=False)]
            shortcut["removed"] = sum(bool(search(clean)) for _, clean, _ in hits) < 0.1 * len(hits)
            shortcut["examples"] = [
                {"row": place, "text": match.string[max(0, match.start() - 50) : match.end() + 50][:200]}
                for match, _, place in hits[:_EXAMPLES]
                if match
            ]
        return shortcut


def _patterns(rows: _Rows) -> Iterator[Shortcut]:
    texts = rows.frame[TEXT].tolist()
    sites = Counter(site for text in texts if "://" in text for site in set(_SITE.findall(text)))
    patterns = read_yaml(CONFIG_DIR / "cues.yaml")["cues"]
    patterns |= {
        f"a link to {site}": rf"https?://(?:www\.)?{regex.escape(site)}\b\S*" for site, _ in sites.most_common(5)
    }
    for name, pattern in patterns.items():
        search = regex.compile(pattern).search
        counts = rows.counts(np.array([search(text) is not None for text in texts]))
        strengths = rows.strengths(counts[None], 0.2, len(patterns))[0]
        if strengths.any():
            yield rows.cue("formatting", name, counts, strengths, pattern)


def _byte_order_mark(rows: _Rows) -> Iterator[Shortcut]:
    counts = rows.counts((rows.frame[HAD_BOM] != "").to_numpy())
    strengths = rows.strengths(counts[None], 0.2, 1)[0]
    if strengths.any():
        yield rows.cue("formatting", "a byte-order mark in the file", counts, strengths, None)


def _tokens(rows: _Rows, words: Sequence[list[str]]) -> list[Shortcut]:
    ids, vocabulary = pd.factorize(np.array(list(chain.from_iterable(words)), dtype=object))
    owners = np.repeat(np.arange(len(words)), [len(text) for text in words])
    inside = owners[:-1] == owners[1:]
    pair_ids, pairs = pd.factorize((ids[:-1] * len(vocabulary) + ids[1:])[inside])
    cells = (np.concatenate([ids, len(vocabulary) + pair_ids]), np.concatenate([owners, owners[1:][inside]]))
    present = sparse.csr_array(
        (np.ones(len(cells[0]), dtype=bool), cells), shape=(len(vocabulary) + len(pairs), len(words))
    )
    counts = present @ np.eye(len(rows.labels), dtype=np.int32)[rows.truth]
    strengths = rows.strengths(counts, 0.35, max(1, int((counts.sum(axis=1) >= 5).sum())))
    best = strengths.max(axis=1)

    def parts(cue: int) -> list[int]:
        return [cue] if cue < len(vocabulary) else list(divmod(int(pairs[cue - len(vocabulary)]), len(vocabulary)))

    # One cue for each word: the strongest, or the pair if the word nearly always stands in it.
    chosen: list[int] = []
    for cue in sorted(
        np.flatnonzero(best).tolist(), key=lambda cue: -best[cue] * (1.1 if cue >= len(vocabulary) else 1)
    ):
        if len(chosen) < _MOST_WORDS and not any(
            {*parts(cue)} <= {*parts(c)} or {*parts(c)} <= {*parts(cue)} for c in chosen
        ):
            chosen.append(cue)
    spelt = {cue: [vocabulary[part] for part in parts(cue)] for cue in chosen}
    return [
        rows.cue("token", " ".join(cue_words), counts[cue], strengths[cue], _pattern(cue_words))
        for cue, cue_words in spelt.items()
    ]


def _pattern(words: list[str]) -> str:
    return r"(?i)(?<![\w'’])" + r"\W+".join(map(regex.escape, words)) + r"(?![\w'’])"


def _length(rows: _Rows, words: Sequence[list[str]]) -> Iterator[Shortcut]:
    lengths = np.array([len(text) for text in words])
    medians = rows.by_class(np.array([np.median(lengths[rows.truth == n]) for n in range(len(rows.labels))]))
    longest = max(medians, key=medians.__getitem__)
    inside = rows.truth == rows.labels.index(longest)
    test = stats.mannwhitneyu(lengths[inside], lengths[~inside])
    separation = 2 * test.statistic / (inside.sum() * (~inside).sum()) - 1
    # A word's difference can be consistent, and still be nothing that a model would lean on.
    if (
        separation >= 0.35
        and medians[longest] >= 1.2 * min(medians.values())
        and test.pvalue < _FALSE_ALARM / len(rows.labels)
    ):
        shortcut = {"kind": "length", "cue": "text length", "label": longest, "strength": float(separation)}
        yield shortcut | {"median_words": medians, "pattern": None, "removed": False, "examples": []}


def _columns(rows: _Rows) -> Iterator[Shortcut]:
    columns = user_columns(rows.frame)
    for column in columns:
        values = _coarse(column, rows.frame[column])
        ids, names = pd.factorize(values)
        table = np.zeros((2, len(names), len(rows.labels)))
        halves = np.random.default_rng(0).integers(2, size=len(ids))
        np.add.at(table, (halves, ids, rows.truth), 1)
        # Each half's labels are guessed from the other half, so that a column of unique values scores at chance.
        guesses = (table / rows.sizes).argmax(axis=2)[1 - halves, ids]
        chance = 1 / len(rows.labels)
        gain = (rows.counts(guesses == rows.truth) / rows.sizes).mean() - chance
        noise = np.sqrt((0.5 / rows.sizes).sum()) * chance
        if gain >= 0.5 * (1 - chance) and stats.norm.sf(gain / noise) * len(columns) < _FALSE_ALARM:
            rates = table.sum(axis=0) / rows.sizes
            telling = np.argsort(-np.ptp(rates, axis=1))[:4]
            shortcut = {"kind": "column", "cue": column, "label": None, "strength": float(gain / (1 - chance))}
            values_seen = [{"value": str(names[n])[:60], "rates": rows.by_class(rates[n])} for n in telling]
            yield shortcut | {
                "accuracy_alone": float(gain + chance),
                "values": values_seen,
                "pattern": None,
                "removed": False,
                "examples": [],
            }


def _coarse(column: str, values: pd.Series) -> pd.Series:
    """Numbers and dates by their tenth, anything else as it is."""
    kind = kind_of(column, values)
    if kind == "category" or values.nunique() <= 20:
        return values.str.strip().str.casefold()
    ranks = pd.Series(parse_numbers(values) if kind == "number" else parse_seconds(values, None)).rank(pct=True)
    return ranks.map(lambda rank: "empty" if np.isnan(rank) else f"tenth {min(10, int(rank * 10) + 1)} of 10")
