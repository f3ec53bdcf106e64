"""How to read a user's data, and the limits on it."""

from pydantic import Field

from fnd_transformers.config import Names, Schema

MAX_TEXT_CHARACTERS = 1_000_000
MAX_UNPACKED_BYTES = 2**30


class Trained(Schema):
    """How a model's training data was read, which settles choices in another file like it."""

    text_column: str | None = None
    label_column: str | None = None
    fake_label: Names = []
    real_label: Names = []


class ReadOptions(Schema):
    """Everything here is found by itself unless the data is ambiguous."""

    text_column: str | None = None
    label_column: str | None = None
    fake_label: Names = []
    real_label: Names = []
    with_title: bool = False
    encoding: str | None = None
    sheet: str | None = None
    trained: Trained = Field(Trained(), exclude=True)
