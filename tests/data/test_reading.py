import csv
import io
import json
import zipfile

import datasets
import pandas as pd
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from fnd_transformers import UserError
from fnd_transformers.data import formats
from fnd_transformers.data.corpora import load_rows
from fnd_transformers.data.options import MAX_TEXT_CHARACTERS, ReadOptions
from fnd_transformers.data.writing import write_rows

LATIN = [["007", 'It costs £5, "they" say;\nnot €9', "fake"], ["008", "NA", "real"], ["009", "null", "fake"]]
SCRIPTS = [*LATIN, ["010", "ሰበር ዜና። خبر، Ọ̀rọ̀ 🚨\u2028x", "real"]]
HEADER = ["id", "text", "label"]


def as_csv(rows, separator=",", end="\n"):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=end).writerows(rows)
    return text.getvalue()


def read(source, **options):
    return load_rows(source, "en", ReadOptions(**options)).frame


def cells(source, **options):
    return read(source, **options)[HEADER].to_numpy().tolist()


def saved(folder, content, name="news.csv"):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return path


LAYOUTS = {
    "clean": lambda rows: [HEADER, *rows],
    "title": lambda rows: [["News"], [], HEADER, *rows],
    "padded title": lambda rows: [["Export, May", "", ""], ["", "", ""], HEADER, *rows],
    "empty rows": lambda rows: [[], HEADER, rows[0], ["", "", ""], [], *rows[1:], [" ", "", ""]],
    "repeated header": lambda rows: [HEADER, rows[0], ["ID", "Text", "Label"], *rows[1:]],
    "stray spaces": lambda rows: [["id", " TEXT ", "Label "], *[[a, b, f" {c.upper()} "] for a, b, c in rows]],
    "empty columns": lambda rows: [["", *row, ""] for row in [HEADER, *rows]],
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts_read_alike_in_every_format(tmp_path, layout):
    grid = LAYOUTS[layout](SCRIPTS)
    for separator in ",;\t|":
        assert cells(saved(tmp_path, as_csv(grid, separator, "\r\n"))) == SCRIPTS
    assert cells(workbook(tmp_path / "news.xlsx", notes=[["About this file"]], rows=grid)) == SCRIPTS


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings(tmp_path, encoding):
    rows = LATIN if encoding == "cp1252" else SCRIPTS
    assert cells(saved(tmp_path, as_csv([HEADER, *rows]).encode(encoding))) == rows


@given(st.text("ab £€é’“ñÉ…–°", min_size=1, max_size=30), st.sampled_from(["utf-8", "cp1252", "utf-16"]))
def test_short_files_are_decoded_rightly(tmp_path_factory, text, encoding):
    content = f"text,label\nx{text} y,fake\n".encode(encoding)
    # A few Windows-1252 pairs, such as "É…", are valid UTF-8 as well, and nothing can tell those apart.
    if encoding != "cp1252" or content.decode(errors="ignore").isascii():
        assert read(saved(tmp_path_factory.getbasetemp(), content))["text"][0] == f"x{text} y"


def test_an_accent_far_into_a_large_file(tmp_path):
    content = "text,label\n" + "plain words,real\n" * 70_000 + "£5,fake\n"
    assert read(saved(tmp_path, content.encode("cp1252")))["text"].iloc[-1] == "£5"


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_a_large_utf16_file(tmp_path, encoding):
    content = "\ufefftext,label\r\n" + "ዜና words,real\r\n" * 40_000
    assert set(read(saved(tmp_path, content.encode(encoding)))["text"]) == {"ዜና words"}


def test_json_parquet_and_objects(tmp_path):
    frame = pd.DataFrame(SCRIPTS, columns=HEADER)
    frame.to_parquet(tmp_path / "news.parquet")
    records = frame.to_dict("records")
    lines = "\r\n\r\n".join(json.dumps(record, ensure_ascii=False) for record in records)
    documents = [lines, json.dumps(records, indent=1), json.dumps({"data": records}), frame.to_json()]
    sources = [saved(tmp_path, text, f"{n}.{end}") for n, text in enumerate(documents) for end in ("json", "jsonl")]
    for source in [*sources, tmp_path / "news.parquet", frame, datasets.Dataset.from_pandas(frame)]:
        assert cells(source) == SCRIPTS


def test_a_hub_dataset_keeps_its_splits_and_label_names(monkeypatch):
    rows = datasets.Dataset.from_dict({"text": ["a", "b"], "label": [0, 1]})
    rows = rows.cast_column("label", datasets.ClassLabel(names=["real", "fake"]))
    monkeypatch.setattr(datasets, "load_dataset", {"org/news": datasets.DatasetDict(train=rows, dev=rows)}.get)
    frame = read("org/news")
    assert frame["label"].tolist() == ["real", "fake"] * 2
    assert frame["_split"].tolist() == ["train", "train", "validation", "validation"]


def test_unquoted_tsv_keeps_every_row(tmp_path):
    texts = ['"Open quote', "middle", 'close quote"']
    assert read(saved(tmp_path, "text\tlabel\n" + "".join(f"{t}\tfake\n" for t in texts)))["text"].tolist() == texts


@pytest.mark.parametrize(
    "files",
    [
        {"Fake.csv": "title,text\nT,lie\n", "True.csv": "title,body\nT,truth\n"},
        {"Fake News/fake/1.txt": "\ufefflie", "Fake News/legit/1.txt": "truth", "__MACOSX/fake/._1.txt": "\0"},
        {"fake/real-estate/1.txt": "lie", "real/real-estate/1.txt": "truth"},
        {"fake/covid_testing.csv": "text\nlie\n", "real/covid_testing.csv": "text\ntruth\n"},
        {"fake_news.txt": "lie\n\n", "real_news.txt": "truth\n"},
        {"fake.txt": "lie\n", "real.txt": "truth\n", "README.txt": "About"},
    ],
)
def test_one_file_or_folder_for_each_class(tmp_path, files):
    with zipfile.ZipFile(tmp_path / "news.zip", "w") as archive:
        for name, content in files.items():
            archive.write(saved(tmp_path / "news", content, name), name)
    for source in (tmp_path / "news", tmp_path / "news.zip"):
        rows = read(source)[["text", "label", "_split"]].to_numpy().tolist()
        assert rows == [["lie", "fake", ""], ["truth", "real", ""]]


@pytest.mark.parametrize("names", [("fake_news_1.csv", "fake_news_2.csv"), ("fake.csv", "real.csv")])
def test_a_folder_with_unclear_labels_asks(tmp_path, names):
    for name in names:
        saved(tmp_path, "text,rating\na,5\n" if name == "real.csv" else "text\na\n", name)
    with pytest.raises(UserError, match="--label-column"):
        read(tmp_path)


def test_a_title_is_joined_only_when_asked(tmp_path):
    path = saved(tmp_path, "Url,Title,Body,Class\nu,False: claim,story,F\n")
    assert read(path)["text"][0] == "story"
    assert read(path, with_title=True)["text"][0] == "False: claim\nstory"


def test_labels_as_people_type_them(tmp_path):
    path = saved(tmp_path, "text,label\na,Fake.\nb,ｆａｋｅ\nc,FALSE\nd, legit\ne,R\nf,#VALUE!\n")
    assert read(path)["label"].tolist() == ["fake"] * 3 + ["real"] * 2 + [""]


def test_labels_as_asked(tmp_path):
    path = saved(tmp_path, "text,label\na,1\nb,0.0\nc,\nd,N/A\n")
    assert read(path, fake_label="1")["label"].tolist() == ["fake", "real", "", ""]
    assert read(path, fake_label="0")["label"].tolist() == ["real", "fake", "", ""]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("text,label\na,0\nb,1\n", {}, "--fake-label"),
        ("text,is_fake\na,TRUE\nb,FALSE\n", {"label_column": "is_fake"}, "--fake-label"),
        ("text,label\na,0\nb,1\n", {"fake_label": "2"}, "No row has"),
        ("text,label\na,0\nb,1\nc,2\n", {"fake_label": "1"}, "--real-label"),
        ("text,label\na,fake\nb,false\nc,real\nd,rael\n", {}, "'rael'"),
        ("text,body,label\na,b,fake\n", {}, "--text-column"),
        ("text,text,label\na,b,fake\n", {}, "--text-column"),
        ("a story,fake\nanother,real\n", {}, "header"),
        ("text,label,split\na,fake,test\nb,real,\n", {}, "news.csv:3"),
        ("text,label\na,fake\n", {"fake_label": "1"}, "would make"),
        ("text,label\nIt’s £5 at the café".encode() + b"\xe2\x80,fake\n", {}, "damaged"),
        ("text,kind\na,fake\n", {}, "--label-column"),
        ("text,label\nx,a,fake\ny,b,real\n", {}, "Row 2 .* 3 cells"),
        ('text,label\n"open,fake\nb,real\n', {}, "Line 2 .* quote"),
        ("text,label\n??? ???? 2020,fake\n", {}, "question marks"),
        (("text,label\n" + "يہ خبر غلط ہے اور اس ميں بات نہيں,fake\n" * 3).encode("cp1256"), {}, "--encoding"),
        ("text,label\na,fake\n", {"encoding": "nonsense"}, "Unknown encoding"),
        ("", {}, "empty"),
        ("text,label\n", {}, "no rows"),
        pytest.param(f"text,label\n{'a' * (MAX_TEXT_CHARACTERS + 1)},fake\n", {}, "limit", id="too long"),
    ],
)
def test_an_ambiguous_or_broken_file_names_its_cause(tmp_path, content, options, message):
    with pytest.raises(UserError, match=message):
        read(saved(tmp_path, content), **options)


def test_several_sheets_of_data_need_a_choice(tmp_path):
    path = workbook(tmp_path / "news.xlsx", May=[HEADER, LATIN[0]], June=[HEADER, LATIN[1]])
    with pytest.raises(UserError, match="--sheet"):
        read(path)
    assert cells(path, sheet="june") == [LATIN[1]]


def test_an_oversize_archive_is_refused_unopened(tmp_path, monkeypatch):
    monkeypatch.setattr(formats, "MAX_UNPACKED_BYTES", 100)
    with zipfile.ZipFile(tmp_path / "news.zip", "w") as archive:
        archive.writestr("fake/1.txt", "a" * 101)
    with pytest.raises(UserError, match="limit"):
        read(tmp_path / "news.zip")


AWKWARD = ["=1+1", "+", "-", "@", " ", "\r", "\n", "\t", "\x01", "_x000D_", "<r>", "</r>", "&", "007", "NA", "ዜና", "🚨"]


@given(st.lists(st.sampled_from(AWKWARD), max_size=5).map("".join) | st.text(), st.sampled_from(["jsonl", "xlsx"]))
def test_written_rows_read_back_the_same(tmp_path_factory, text, suffix):
    path = tmp_path_factory.getbasetemp() / f"rows.{suffix}"
    write_rows(path, HEADER, [{"id": "007", "text": text, "label": "fake"}])
    assert cells(path) == [["007", text, "fake"]]


def test_csv_output_is_safe_in_a_spreadsheet(tmp_path):
    texts = ["=cmd()", "+1 call", "-x", "@me", " =1", "-3", "ዜና"]
    write_rows(tmp_path / "out.csv", ["=text"], [{"=text": text} for text in texts])
    content = (tmp_path / "out.csv").read_text(encoding="utf-8")
    assert content[0] == "\ufeff"
    written = [row[0] for row in csv.reader(io.StringIO(content[1:]))]
    assert written == ["'=text", "'=cmd()", "'+1 call", "'-x", "'@me", "' =1", "-3", "ዜና"]


def test_a_text_too_long_for_xlsx_loses_nothing(tmp_path):
    path = saved(tmp_path, "earlier", "out.xlsx")
    with pytest.raises(UserError, match="jsonl"):
        write_rows(path, ["text"], [{"text": "a" * 40_000}])
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("out.xlsx", "earlier")]
