"""The flags that commands share. One that is not given is None, and leaves the lower layers of settings alone."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

Text = Annotated[str | None, Parameter(allow_leading_hyphen=True)]


def given(*groups: Any) -> dict[str, Any]:
    return {key: value for group in groups if group for key, value in asdict(group).items() if value is not None}


@Parameter(name="*", group="Reading files")
@dataclass(kw_only=True)
class ReadFlags:
    text_column: str | None = None
    """The column with the text, if it has an unusual name or there are several."""
    label_column: str | None = None
    """The column with the label."""
    fake_label: Text = None
    """The label that means fake (or several: a,b). Needed for 0 and 1."""
    real_label: Text = None
    """The label that means real (or several). Rows with neither are left out."""
    with_title: bool | None = None
    """Join the title to the text. Fact-checkers' titles state the verdict."""
    encoding: str | None = None
    """For a file that is not UTF-8, UTF-16 or Windows-1252."""
    sheet: str | None = None
    """The sheet of a workbook that has several."""


@Parameter(name="*", group="Data")
@dataclass(kw_only=True)
class DataFlags:
    lang: str | None = None
    """am, ur, en or ng; or several, as am,ur."""
    data: str | None = None
    """`sample`, a corpus, file, folder, zip or Hub dataset; or several, as a,b. Default: the language's corpus."""
    validation_data: str | None = None
    """A separate validation file."""
    test_data: str | None = None
    """A separate test file."""
    group_by: str | None = None
    """A column whose equal values stay in one split."""
    split_by_time: str | None = None
    """A date column: the oldest rows train and the newest test."""
    split_seed: int | None = None
    """Draws another split."""
    remove: Annotated[list[str] | None, Parameter(allow_leading_hyphen=True, json_list=False)] = None
    """A regular expression that the saved normaliser removes. May be repeated."""


@Parameter(name="*", group="Training")
@dataclass(kw_only=True)
class TrainFlags:
    output_dir: Path | None = None
    """Where the results go. Default: under runs/."""
    preset: Literal["fast", "full"] | None = None
    """For encoders: a few layers (default on a CPU) or all (default on a GPU)."""
    epochs: float | None = None
    """Passes over the training split."""
    batch_size: int | None = None
    """Texts in a step, for each process."""
    accumulation: int | None = None
    """Batches summed into one step."""
    learning_rate: float | None = None
    """The peak rate."""
    max_length: int | None = None
    """Tokens read at once."""
    layers: int | None = None
    """Keep this many of the encoder's first layers."""
    lora: bool | None = None
    """Train low-rank adapters in place of the encoder's weights. They are merged on saving."""
    long_text: Literal["head", "head-tail", "windows"] | None = None
    """What to read of a longer text."""
    precision: Literal["auto", "fp32", "bf16", "fp16"] | None = None
    """Default: mixed wherever the hardware has it."""
    balance: Literal["weights", "oversample", "smote", "none"] | None = None
    """How to even out the training split's classes. Default: weights."""
    vectors: str | None = None
    """A GloVe or fastText file. Default: train vectors on the training split."""
    stop_words: str | None = None
    """A file with one stop word on each line."""
    members: str | None = None
    """For an ensemble: model names or finished runs, as a,b,c."""
    time_budget: str | None = None
    """Minutes, or 90s, 2h. `best` skips the members that do not fit; `tune` starts no more trials."""
    context: str | None = None
    """Publisher and post columns to use beside the text, as a,b,c."""
    engagements: str | None = None
    """A file of article, user and time."""
    id_column: str | None = None
    """The column that the engagements' articles refer to."""
    error_rate: float | None = None
    """The share of verdicts that may be wrong. Default: 0.05."""
    seed: int | None = None
    """For weights and batches. The split does not depend on it."""
    threads: int | None = None
    """Default: every core."""


@Parameter(name="*", group="Explaining")
@dataclass(kw_only=True)
class ExplainFlags:
    estimator: Literal["fast", "classic"] | None = None
    """Two ways to the same weights. `classic` runs the lime package."""
    by: Literal["auto", "word", "sentence"] | None = None
    """Default: by sentence first if the text is long."""
    samples: int | None = None
    """The most model calls for a text (fast), or exactly that many samples (classic)."""
    seed: int | None = None
    """The same seed gives the same weights."""
