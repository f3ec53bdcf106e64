"""`fnd audit`: a dataset on its own, and against others."""

from collections.abc import Sequence

from fnd_transformers.audit.findings import Audit, audit_rows, summarise
from fnd_transformers.audit.overlap import overlap_between_datasets
from fnd_transformers.data.corpora import SAMPLE, is_named, load_corpus_config, load_rows, sources_in
from fnd_transformers.data.options import ReadOptions, Trained
from fnd_transformers.data.reading import CLEAN, TEXT
from fnd_transformers.data.splits import make_splits, usable_rows
from fnd_transformers.dataset import read_data, say_left_out
from fnd_transformers.errors import UserError
from fnd_transformers.models.contract import Inputs, Task
from fnd_transformers.settings import DataSettings
from fnd_transformers.text.normaliser import Normaliser


def audit(settings: DataSettings, against: Sequence[str] = ()) -> Audit:
    source, *others = sources_in(settings.data)
    if others:
        raise UserError("Audit one source at a time. To find its overlap with another, add --against.")
    settings = settings.model_copy(update={"data": source})
    corpus = load_corpus_config(settings.data) if is_named(settings.data) and settings.data != SAMPLE else None
    has_text = corpus is None or corpus.has_text
    normaliser = Normaliser.for_language(settings.language, settings.remove)
    rows = read_data(settings, has_text)
    usable = usable_rows(rows, normaliser, has_text)
    say_left_out(usable)
    frame = split = usable.frame
    if settings.group_by or settings.split_by_time:
        split = make_splits(usable, rows.name, **settings.split_options(rows)).frame
    task = Task(settings.language, normaliser, usable.labels)
    findings = audit_rows(frame, split, frame, Inputs(frame[TEXT].tolist()), task)
    for source in against or (corpus.related if corpus else []):
        alike = ReadOptions(trained=Trained(text_column=settings.text_column))
        other = load_rows(source, settings.lang, alike, labels="ignored")
        texts = other.frame.assign(**{CLEAN: normaliser.many(other.frame[TEXT])})
        findings["overlap"] += overlap_between_datasets(rows.name, frame, other.name, texts[texts[CLEAN] != ""])
    return {"data": rows.name, "summary": summarise(findings), **findings, "left_out": usable.left_out}
