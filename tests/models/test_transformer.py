import copy
from contextlib import nullcontext

import numpy as np
import pytest
import torch
import transformers
from helpers import KEYWORDS, TINY, accuracy, build_encoder, filler, job_for, model_for, planted

from fnd_transformers import UserError
from fnd_transformers.models.contract import Fit, Inputs
from fnd_transformers.models.transformer import budget, packed
from fnd_transformers.models.transformer.embeddings import only_rows

PACKED = ["bert", "roberta", "xlm-roberta"]
LENGTHS = [40, 17, 17, 5, 2]


def classifier_and_batch(folder):
    torch.manual_seed(0)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(folder).eval()
    # Fresh weights are so small that attention is uniform, which would hide a wrong mask or position.
    for parameter in model.parameters():
        parameter.data += 0.2 * torch.randn_like(parameter)
    mask = torch.arange(LENGTHS[0]) < torch.tensor(LENGTHS)[:, None]
    return model, torch.where(mask, torch.randint(5, 100, mask.shape), model.config.pad_token_id), mask


@pytest.mark.parametrize("kind", PACKED)
@pytest.mark.parametrize("layout", ["cpu", "gpu", "dropout"])
def test_logits_and_gradients_equal_the_stock_models(encoder, kind, layout, monkeypatch):
    stock, ids, mask = classifier_and_batch(encoder(kind))
    ours = copy.deepcopy(stock)
    if layout == "gpu":
        monkeypatch.setattr(packed, "_loops_over_texts", lambda ids: False)
    if layout == "dropout":
        # The path for attention dropout, at a rate that drops nothing.
        for module in ours.train().modules():
            module.p = 1e-12
    expected = stock(input_ids=ids, attention_mask=mask).logits
    logits = packed.packed_logits(ours, ids, LENGTHS)
    torch.testing.assert_close(logits, expected, atol=1e-5, rtol=1e-4)
    for result in (expected, logits):
        result.square().sum().backward()
    for (name, own), other in zip(ours.named_parameters(), stock.parameters(), strict=True):
        torch.testing.assert_close(own.grad, other.grad, atol=1e-4, rtol=1e-3, msg=name)


@pytest.mark.parametrize("kind", PACKED)
def test_training_only_the_rows_in_use_changes_nothing(encoder, kind):
    stock, ids, mask = classifier_and_batch(encoder(kind))
    ours = copy.deepcopy(stock)
    for model, scope in ((stock, nullcontext()), (ours, only_rows(ours, set(ids[mask].tolist())))):
        with scope:
            optimiser = torch.optim.AdamW(model.parameters(), 1e-3, weight_decay=0)
            for _ in range(3):
                packed.packed_logits(model, ids, LENGTHS).square().sum().backward()
                optimiser.step()
                optimiser.zero_grad()
    torch.testing.assert_close(ours.get_input_embeddings().weight, stock.get_input_embeddings().weight)


@pytest.mark.parametrize("kind", [*PACKED, "distilbert"])
def test_each_file_layout_learns_and_equals_the_plain_pipeline(encoder, kind, tmp_path):
    model = model_for(encoder(kind), "am", max_length=24, **TINY)
    model.fit(job_for(planted("am", words=(3, 6)), tmp_path / "work"))
    assert accuracy(model, planted("am", 60, seed=1, words=(3, 6))) > 0.95
    texts = ["", "ተአምር፡ነው፡፡ (ኢዜአ) See More", "a </s> <pad> [SEP] ተአምር", " ".join(filler("am") * 3)]
    before = model.logits(Inputs(texts))
    model.calibrate(3.0)
    np.testing.assert_allclose(model.logits(Inputs(texts)), before / 3, atol=1e-5)
    model.save(tmp_path / "model")
    pipeline = transformers.pipeline("text-classification", str(tmp_path / "model"), truncation=True, top_k=None)
    theirs = [{score["label"]: score["score"] for score in scores}["fake"] for scores in pipeline(texts, batch_size=2)]
    np.testing.assert_allclose(model.predict_proba(Inputs(texts))[:, 0], theirs, atol=1e-5)
    typed = set(pipeline.tokenizer(texts[2])["input_ids"][1:-1])
    assert typed.isdisjoint({pipeline.tokenizer.sep_token_id, pipeline.tokenizer.pad_token_id})


@pytest.mark.parametrize("kind", ["bert", "xlm-roberta"])
def test_an_encoder_without_ethiopic_learns_word_pieces(kind, tmp_path):
    model = model_for(build_encoder(kind, tmp_path / "latin", ["en"]), "am", **TINY | {"epochs": 10})
    fit = model.fit(job_for(planted("am", words=(3, 6)), tmp_path / "work"))
    assert "word pieces were learned" in fit.notes[0]
    assert accuracy(model, planted("am", 60, seed=1, words=(3, 6))) > 0.9


def test_accumulation_gives_the_same_weights_under_class_weights(encoder, tmp_path):
    frame = planted(rows=150).query("label == 'fake' or index % 3 == 0")
    results = []
    for batch_size, accumulation in ((16, 1), (4, 4)):
        sgd = {"optim": "sgd", "max_grad_norm": 0, "max_steps": 3, "load_best_model_at_end": False}
        settings = TINY | {"batch_size": batch_size, "accumulation": accumulation, "head_learning_rate": 1.0}
        model = model_for(encoder(), dropout=0, training_arguments=sgd, **settings)
        model.fit(job_for(frame, tmp_path / str(accumulation)))
        results.append(model.network.state_dict())
    torch.testing.assert_close(*results)


@pytest.mark.parametrize(
    "arguments", [{"activation_checkpointing": True}, {"bf16": True}, {"train_sampling_strategy": "group_by_length"}]
)
def test_training_arguments_reach_the_trainer(encoder, tmp_path, arguments):
    model = model_for(encoder(), training_arguments=arguments | {"adam_epsilon": "1e-7"}, **TINY)
    with model.training(job_for(planted(words=(3, 6)), tmp_path), Fit()) as trainer:
        assert {key: getattr(trainer.args, key) for key in arguments} == arguments
        assert trainer.args.adam_epsilon == 1e-7
        trainer.train()
    assert accuracy(model, planted(rows=60, seed=1, words=(3, 6))) > 0.9


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"max_length": 65}, "at most 64"),
        ({"training_arguments": {"warmup_ratio": 0.1}}, "no field"),
        ({"training_arguments": {"hub_token": "x"}}, "clear text"),
    ],
)
def test_bad_settings_are_refused(encoder, tmp_path, changes, message):
    with pytest.raises(UserError, match=message):
        model_for(encoder(), **changes).fit(job_for(planted(), tmp_path))


@pytest.mark.parametrize("name", ["transformer", "lstm"])
def test_long_texts(encoder, tmp_path, name):
    frame = planted(rows=240, words=(3, 6))
    model = model_for(name, default_encoder=encoder(), max_length=16, **TINY)
    model.fit(job_for(frame, tmp_path))
    endings = Inputs([" ".join([*filler("en")[:20], keyword]) for keyword in KEYWORDS["en"][:2]])
    for long_text, spans in (("head", 1), ("head-tail", 2), ("windows", 0)):
        model.spec.long_text = long_text
        fake, real = model.predict_proba(endings)[:, 0]
        assert fake == pytest.approx(real, abs=1e-6) if long_text == "head" else fake > real + 0.01
        assert len(model.read_spans(endings)[0] or []) == spans


def test_lower_layers_learn_more_slowly(encoder, tmp_path):
    model = model_for(encoder(), layer_decay=0.5, training_arguments={"learning_rate": 4e-3}, **TINY)
    with model.training(job_for(planted(), tmp_path), Fit()) as trainer:
        rates = {own: group["lr"] for group in trainer.create_optimizer().param_groups for own in group["params"]}
        base = model.encoder.model.base_model
        weights = [base.embeddings.word_embeddings, base.embeddings.position_embeddings]
        weights += [layer.output.dense for layer in base.encoder.layer]
        assert [rates[part.weight] for part in weights] == [1e-2, 1e-3, 2e-3, 4e-3]


def test_the_budget_reads_a_small_corpus_at_length():
    assert budget.choose_length([600] * 1000, 1_400_000, 512) == 512
    assert budget.choose_length([600] * 8000, 1_400_000, 512) == 128


@pytest.mark.parametrize(
    ("tokens", "steps", "enough", "epochs"),
    [
        (3_000_000, 4000, 800, 1),
        (300_000, 2000, 800, 2),
        (300_000, 390, 800, 2),
        (300_000, 390, None, 4),
        (300_000, 100, 800, 4),
        (5_000, 8, 800, 10),
    ],
)
def test_epochs_stop_at_the_token_budget_or_after_enough_steps(tokens, steps, enough, epochs):
    assert budget.choose_epochs(tokens, steps, 1_400_000, enough) == epochs


@pytest.mark.parametrize("kind", ["xlm-roberta", "distilbert"])
def test_lora_trains_adapters_and_saves_a_plain_model(encoder, tmp_path, kind):
    model = model_for(encoder(kind), lora=True, lora_learning_rate=5e-3, **TINY | {"epochs": 15})
    model.fit(job_for(planted(words=(3, 6)), tmp_path / "work"))
    assert accuracy(model, planted(rows=60, seed=1, words=(3, 6))) > 0.9
    model.save(tmp_path / "model")
    start, saved = (transformers.AutoModel.from_pretrained(f).state_dict() for f in (encoder(kind), tmp_path / "model"))
    changed = {name for name in start if "pooler" not in name and not torch.equal(start[name], saved[name])}
    assert changed == {name for name in start if ".layer." in name and start[name].ndim == 2}
