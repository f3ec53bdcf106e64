"""The pages in a real browser."""

import pytest
from helpers import KEYWORDS, filler, planted

from fnd_transformers import Detector, train

MARKUP = "</script><img src=x onerror=\"document.title='ran'\"> Q&A &amp;"


@pytest.fixture(scope="module")
def show(browser):
    page, requests = browser.new_page(viewport={"width": 360, "height": 700}), []
    page.route("**/*", lambda route: (requests.append(route.request.url), route.abort()))

    def load(html):
        page.set_content(html)
        assert not requests
        assert page.title() != "ran"
        assert page.locator("img, script").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        return page

    return load


@pytest.mark.parametrize("lang", KEYWORDS)
def test_direction_and_highlights(show, svm_run, lang):
    keyword = KEYWORDS[lang][0]
    text = f"BBC 🚨👩‍⚕️ 2024 {' '.join(filler(lang, 6))} {keyword} {filler(lang)[7]}"
    html = svm_run(lang).detector.explain(text).to_html()
    page = show(html)
    assert len(html.encode()) < 50_000
    assert page.locator(".text").text_content() == text
    assert page.locator(".text mark.for.s4").all_text_contents() == [keyword]
    assert page.locator(".text").evaluate("e => getComputedStyle(e).direction") == ("rtl" if lang == "ur" else "ltr")


def test_markup_in_a_text_stays_text(show, svm_run):
    explanation = svm_run().detector.explain(f"shocking {MARKUP}")
    assert show(explanation.to_html()).locator(".text").text_content() == f"shocking {MARKUP}"
    assert "<img" not in explanation._repr_html_()


def test_markup_in_labels_and_file_names_stays_text(show, fnd, tmp_path):
    label, path = "<img onerror=x> q&a $a$", tmp_path / "<img onerror=y> Q&A.csv"
    frame = planted(rows=90, classes=3).replace({"label": {"satire": label}})
    frame.assign(text=frame["text"].mask(frame.index < 3, frame["text"] + MARKUP)).to_csv(path, index=False)
    run = train("en", data=path, model="svm", output_dir=tmp_path / "svm")
    fnd("explain", run.path, run.path / "model", "--data", path, "--limit", 3, "-o", tmp_path / "file.html")
    fnd("audit", "--lang", "en", "--data", path, "-o", tmp_path / "audit.html")
    fnd("compare", "--lang", "en", "--data", path, "--models", "svm", "--output-dir", tmp_path)
    for name in ("svm/report.html", "file.html", "audit.html", "comparison.html"):
        page = show((tmp_path / name).read_text(encoding="utf-8"))
        assert path.name in page.locator("h1").text_content()
        assert name == "comparison.html" or label in page.locator("body").text_content()
    assert page.locator("svg").count() == 1
    assert "<img" not in (run.path / "model/README.md").read_text().split("---\n", 2)[2].replace("\\<", "")


def test_the_run_report(show, encoder_run):
    page = show(encoder_run.report.read_text(encoding="utf-8"))
    assert page.locator("svg").count() == 4
    assert page.locator("h2").first.text_content() == "What the audit found"
    assert page.locator("article .text").count() >= 2


def test_a_label_that_the_model_lacks_is_no_mistake_and_a_word_counts_once_a_text(show, fnd, svm_run, tmp_path):
    (tmp_path / "one.csv").write_text(
        "text,label\nShocking tip shocking,satire\nofficials,real\nofficials say,unverified\n"
    )
    fnd("explain", svm_run().path, "--data", tmp_path / "one.csv", "-o", tmp_path / "file.html")
    page = show((tmp_path / "file.html").read_text(encoding="utf-8"))
    assert page.locator(".index .flag").count() == 0
    assert page.locator("section tr", has_text="shocking").first.locator("td").last.text_content() == "1"


def test_the_words_of_a_shortcut_pair_are_flagged_only_together(svm_run):
    detector = Detector.from_pretrained(svm_run().path)
    detector.manifest.shortcut_words = ["image caption"]
    for text, flagged in (("a tip Image caption", {"Image", "caption"}), ("a caption tip Image", set())):
        assert {entry["word"] for entry in detector.explain(text).words if entry["shortcut"]} == flagged
