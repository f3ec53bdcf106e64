import unicodedata

import pytest
from helpers import normaliser
from hypothesis import given
from hypothesis import strategies as st

from fnd_transformers import UserError
from fnd_transformers.text.folding import Folder, default_stop_words
from fnd_transformers.text.languages import load_language
from fnd_transformers.text.ngrams import Symbols
from fnd_transformers.text.scripts import main_script
from fnd_transformers.text.words import split_words, word_spans

NORMALISERS = {lang: normaliser(lang) for lang in ("am", "ur", "en", "ng")}
FRAGMENTS = [
    *(
        "See more",
        "See More",
        "Read more",
        "...",
        "…",
        "LAGOS",
        "(Reuters)",
        " - ",
        "(ኢዜአ)",
        "ኤፍ.ቢ.ሲ",
        "ሰኔ 9፣ 2012",
        "ዜና",
    ),
    *"፡:-።  \n\t\ufeff\u200c\u200b\u00a0كيىهـ٣ﷲﻻ\u0654\u064feọ\u0300\u0323\u0329🚨a.'(",
]
TEXTS = st.lists(st.sampled_from(FRAGMENTS), max_size=12).map("".join) | st.text(max_size=20)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("ሰበር፡ዜና፡መንግሥት፡አስታወቀ።", ["ሰበር", "ዜና", "መንግሥት", "አስታወቀ"]),
        ("ጠ/ሚ ዓ.ም", ["ጠ/ሚ", "ዓ.ም"]),
        ("جُھوٹ فوراً خوش\u200cحال", ["جُھوٹ", "فوراً", "خوش\u200cحال"]),
        *[(text, text.split()) for text in (unicodedata.normalize(form, "Ọ̀rọ̀ ẹlẹ́jẹ̀") for form in ("NFC", "NFD"))],
        ("'yan Jama'a", ["'yan", "Jama'a"]),
        ("🚨 e don happen", ["🚨", "e", "don", "happen"]),
        ("'Quoted' 1,200.5 dead.Now 👩‍⚕️🇳🇬", ["Quoted", "1,200.5", "dead", "Now", "👩‍⚕️", "🇳🇬"]),
    ],
)
def test_words(text, words):
    assert split_words(text) == words


@pytest.mark.parametrize(
    ("lang", "raw", "clean"),
    [
        ("ur", "\ufeffكيا ﭘﺎﻛﺴﺘﺎﻥ هے ٣", "کیا پاکستان ہے ۳"),
        ("ur", "ي\u0654 خوش\u200cحال", "ئ خوش\u200cحال"),
        ("am", "ሰበር፡ዜና፡፡ ነው:: See More", "ሰበር ዜና። ነው።"),
        ("am", "ተጀመረ አዲስ አበባ፣ ጥር 4፣ 2012 (ኤፍ.ቢ.ሲ) ዛሬ", "ተጀመረ ዛሬ"),
        ("am", "ተጀመረ ሰኔ 9/2012(ኢዜአ) ዛሬ ለኢዜአ ገለፁ", "ተጀመረ ዛሬ ገለፁ"),
        ("en", "NEW YORK/AUSTIN, Texas (Reuters) - Rain fell.", "Rain fell."),
        ("en", "Floods hit town\nABUJA (Reuters) - Rain fell… See more", "Floods hit town Rain fell..."),
        ("en", "We will see more cases. See more on page 2", "We will see more cases. See more on page 2"),
        ("ng", "O\u0323\u0300ro\u0329\u0300 ɗan", "Ọ̀rọ̀ ɗan"),
    ],
)
def test_normalising(lang, raw, clean):
    assert NORMALISERS[lang](raw) == clean


@given(st.sampled_from(list(NORMALISERS)), TEXTS)
def test_normalising_twice_equals_once(lang, text):
    once = NORMALISERS[lang](text)
    assert NORMALISERS[lang](once) == once


@given(st.sampled_from(list(NORMALISERS)), TEXTS)
def test_spans_index_the_original(lang, text):
    assert [text[start:end] for start, end in word_spans(text)] == split_words(text)
    clean, origins = NORMALISERS[lang].with_origins(text)
    assert clean == NORMALISERS[lang](text)
    assert len(origins) == len(clean)
    assert all(0 <= start <= end <= len(text) for start, end in origins)


@pytest.mark.parametrize("pattern", ["(unclosed", "x*"])
def test_bad_removal_patterns_are_refused(pattern):
    with pytest.raises(UserError, match=r"regular expression|empty text"):
        normaliser("en", [pattern])


def test_folding():
    steps = ["lowercase", "punctuation", "stop_words", "lemmas", "stems"]
    english = load_language("en")
    assert Folder(english, steps, default_stop_words(english, [])[0]).words("The mice were running!") == ["mous", "run"]
    assert Folder(load_language("am"), ["homophones"]).words("ፀሐይ ሠላም") == ["ጸሀይ", "ሰላም"]


def test_ngrams_stay_inside_their_text():
    ngrams = Symbols.of_characters(["abab", "", "ba"]).ngrams(2, 2)
    assert ngrams.rows.tolist() == [0, 0, 0, 2]
    assert ngrams.values[0] == ngrams.values[2] != ngrams.values[1] == ngrams.values[3]


def test_links_do_not_decide_the_script():
    assert main_script("خبر https://example.org/a-long-address") == "Arabic"
    assert main_script("123 🚨") is None
