"""The stock `Trainer` at its best settings: one pass at 2e-5, grouped by length, with fused AdamW."""

from pathlib import Path
from typing import Any

BATCH, LENGTH = 16, 128
NO_EXTRAS = {"eval_strategy": "no", "save_strategy": "no", "logging_strategy": "no", "report_to": "none"}


def stock_trainer(encoder: str, texts: list[str], labels: Any, precision: str, workdir: Path) -> Any:
    # Imported here, so that torch is not in the time or memory of a system that does without it.
    import datasets
    import torch
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(encoder)
    rows = datasets.Dataset.from_dict({**tokenizer(texts, truncation=True, max_length=LENGTH), "label": labels})
    arguments = transformers.TrainingArguments(
        str(workdir),
        per_device_train_batch_size=BATCH,
        num_train_epochs=1,
        learning_rate=2e-5,
        optim="adamw_torch_fused",
        train_sampling_strategy="group_by_length",
        bf16=precision == "bf16",
        use_cpu=not torch.cuda.is_available(),
        **NO_EXTRAS,
    )
    transformers.set_seed(arguments.seed)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(encoder)
    return transformers.Trainer(model, arguments, train_dataset=rows, processing_class=tokenizer)
