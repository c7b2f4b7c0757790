import codecs
import io
import json
import zipfile

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis.errors import InputError
from analysis.tables import read_table, read_text, unguard, write_csv
from analysis.text_files import MAX_BYTES

ROWS = [
    {"question_id": "007", "answer": "NA"},
    {"question_id": "q2", "answer": "Köln, €5"},
    {"question_id": "q3", "answer": ""},
]
CSV = 'Question ID,answer\n007,NA\nq2,"Köln, €5"\nq3,\n'


@pytest.fixture
def read(tmp_path):
    def run(content, name="table.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, name=name, **options)

    return run


@pytest.mark.parametrize(
    "content",
    [
        CSV,
        CSV.replace("\n", "\r\n"),
        CSV.replace("\n", "\r"),
        CSV.encode("utf-8-sig"),
        CSV.encode("utf-16"),
        CSV.encode("utf-16-le"),
        codecs.BOM_UTF16_BE + CSV.encode("utf-16-be"),
        CSV.encode("cp1252"),
        "question-id;ANSWER \n007;NA\nq2;Köln, €5\nq3;\n",
        "sep=;\nquestion_id;answer\n007;NA\nq2;Köln, €5\nq3;\n",
        "question_id\tanswer\n007\tNA\nq2\tKöln, €5\nq3\n",
        "question_id|answer\n007|NA\nq2|Köln, €5\nq3|\n",
        'question_id, answer\n007, NA\nq2, "Köln, €5"\nq3,\n',
        "Pilot, wave 1, final\n\n" + CSV + ",\n\n",
        ',question_id,answer,\n,007,NA,\n,q2,"Köln, €5",\n,q3,,\n',
        json.dumps(ROWS),
        json.dumps({"version": 1, "Data": ROWS}),
        "\n\n".join(map(json.dumps, ROWS)),
        json.dumps({"authors": [{"name": "A"}, {"name": "B"}, {"name": "C"}], "Data": ROWS}),
        json.dumps(dict(zip("abc", ROWS, strict=True))),
        pd.DataFrame(ROWS).to_json(),
        pd.DataFrame(ROWS, index=list("abc")).to_json(),
        pd.DataFrame(ROWS).to_json(orient="split"),
        json.dumps(pd.DataFrame(ROWS).to_dict("list")),
        pd.DataFrame(ROWS).to_parquet(),
    ],
    ids=range(25),
)
def test_every_way_of_saving_gives_the_same_table(read, content):
    assert read(content, expect={"question_id"}).to_dict("records") == ROWS


def test_excel_is_read_from_the_sheet_that_holds_the_table(read):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["About this workbook"])
    sheet = book.create_sheet("data")
    for row in (["Pilot"], [], ["Question ID", "score"], ["007", 0.7], [12, None]):
        sheet.append(row)
    book.save(stream)
    assert read(stream.getvalue(), "table.xlsx", expect={"score"}).to_dict("index") == {
        4: {"question_id": "007", "score": "0.7"},
        5: {"question_id": "12", "score": ""},
    }


def test_rows_keep_the_numbers_that_a_spreadsheet_shows(read):
    assert list(read('Title\na,b\n\n1,"two\nlines"\n3,4\n').index) == [4, 5]
    assert list(read('{"a": 1}\n\n{"a": 2}\n', "table.jsonl").index) == [1, 3]


def test_without_a_header_columns_are_numbered_and_bare_quote_marks_are_text(read):
    table = read("\"Hamlet\" is by?\t['a', 'b']\nWho?\t['c', 'd']\n", header=False)
    assert table.loc[1].to_dict() == {0: '"Hamlet" is by?', 1: "['a', 'b']"}


def test_json_and_parquet_keep_lists_and_numbers(read):
    rows = [{"answers": ["a", "b"], "n": 2}]
    assert read(json.dumps(rows)).to_dict("records") == rows
    assert read(pd.DataFrame(rows).to_parquet()).to_dict("records") == rows


@pytest.mark.parametrize(
    "record",
    [
        {"body": "Who?", "answers": ["a", "b"]},
        {"body": "Who?", "snippets": [{"text": "x"}, {"text": "y"}]},
        {"question": "Who?", "answers": [{"id": 1, "body": "x"}]},
    ],
)
def test_a_document_that_is_one_record_is_one_row(read, record):
    expect = {"id", "split", "topic", "question", "body", "answers"}
    assert read(json.dumps(record), expect=expect).to_dict("records") == [record]


def test_a_wrappers_own_keys_do_not_make_it_a_record(read):
    text = json.dumps({"id": "set", "split": "dev", "topic": "all", "data": ROWS})
    expect = {"id", "split", "topic", "question_id", "answer"}
    assert read(text, expect=expect).to_dict("records") == ROWS


def test_half_a_surrogate_pair_in_a_key_is_replaced(read):
    assert list(read(r'[{"a\ud800": 1}]').columns) == ["a?"]


def test_a_float32_keeps_its_decimal_value(read):
    assert read(pd.DataFrame({"p": [0.7]}, dtype="float32").to_parquet())["p"].tolist() == [0.7]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "table.csv is empty"),
        ("a,b\n1,2\n1,2,3\n", "table.csv, row 3: 3 cells under a header of 2"),
        ('a,b\n1,2\n"1,2\n3,4\n', "table.csv, row 3: a quote mark"),
        ("a,A\n1,2\n", "table.csv, row 1: two columns are both named 'a'"),
        ('{"a": 1}\n{"a": \n', "table.csv, row 2: not valid JSON"),
        ('{"a": 1}\n5\n', "table.csv, row 2: expected an object"),
        ("[[" * 50_000, "nested too deeply"),
        ("a\né\né\n".encode() + b"\xff", "table.csv, row 4: these bytes are not text"),
        (b"PK\x03\x04 broken", "not a readable Excel workbook"),
        (b"PAR1 broken", "not a readable Parquet file"),
        (b"\xd0\xcf\x11\xe0", "Save it as .xlsx"),
    ],
    ids=range(11),
)
def test_a_bad_file_is_refused_with_its_row_and_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content, expect={"a"})


def test_a_missing_or_oversized_file_is_refused(tmp_path):
    path = tmp_path / "big.csv"
    with pytest.raises(InputError, match="no such file"):
        read_text(path)
    with path.open("wb") as stream:
        stream.truncate(MAX_BYTES + 1)
    with pytest.raises(InputError, match="over the limit of 256 MB"):
        read_table(path)


def test_a_workbook_that_unpacks_past_the_limit_is_refused(read):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr("xl/sharedStrings.xml", "x")
        archive.infolist()[0].file_size = MAX_BYTES + 1
    with pytest.raises(InputError, match="unpacks to over the limit"):
        read(stream.getvalue(), "table.xlsx")


def test_text_that_a_spreadsheet_would_run_is_guarded_and_numbers_are_not():
    stream = io.StringIO()
    frame = pd.DataFrame({"text": ["=1+1", "-5", "@x", "it's"], "number": [-5, 0.25, None, 1]})
    write_csv(frame, stream)
    assert stream.getvalue() == "text,number\n'=1+1,-5\n'-5,0.25\n'@x,\nit's,1\n"


@settings(max_examples=80, deadline=None, database=None)
@given(st.lists(st.text("'=+-@\t\r\n\",; a0é\u2028", max_size=6), min_size=1, max_size=4))
def test_any_text_survives_writing_and_reading(tmp_path_factory, texts):
    path = tmp_path_factory.getbasetemp() / "round-trip.csv"
    with path.open("w", encoding="utf-8", newline="") as stream:
        write_csv(pd.DataFrame({"id": "x", "text": texts, "n": 1}), stream)
    assert [unguard(text) for text in read_table(path, expect={"text"})["text"]] == texts
