import json

import pytest

from analysis.errors import InputError
from pipeline.paragraph_files import read_paragraphs
from pipeline.paragraphs import Paragraph
from pipeline.questions.question import Question

ROW = {"policy": "a", "question": "Capital of Peru?", "answers": ["Lima"], "paragraph": "Lima."}


@pytest.fixture
def read(tmp_path):
    def read(*rows):
        path = tmp_path / "upload"
        path.write_text("\n".join(r if isinstance(r, str) else json.dumps(r) for r in rows))
        return read_paragraphs(path, name="mine.txt")

    return read


def test_a_written_row_reads_back(read):
    question = Question("7", "Capital?", ("Lima",), "Write.", ("Lima", "Quito"), "places", "test")
    paragraphs = [
        Paragraph("a", question, "</form> Lima,\nI think.", {"seed": 0, "decoding": {"t": 0.7}}),
        Paragraph("a", Question("8", "Which year?", ("1969",)), "1969.", {}),
    ]
    assert read(*(paragraph.to_row() for paragraph in paragraphs)) == paragraphs


def test_extra_columns_become_provenance(read):
    [paragraph] = read(
        "Policy,Question,Answer,Paragraph,Model,Seed,Note", "a,When?,1969,Then.,m,3,"
    )
    assert paragraph.question.answers == ("1969",)
    assert paragraph.provenance == {"model": "m", "seed": "3"}


def test_provenance_is_always_valid_json(read):
    [paragraph] = read(ROW | {"provenance": {"loss": float("nan")}, "seed": 0})
    assert paragraph.provenance == {"loss": None, "seed": 0}


def test_a_missing_id_depends_on_the_question_alone(read):
    other = ROW | {"question": "Capital of Chad?"}
    first, second, third = read(ROW, other, ROW | {"policy": "b", "question": "capital of  Peru?"})
    assert first.question.id == third.question.id != second.question.id
    assert read(other)[0].question.id == second.question.id


def test_a_missing_id_is_taken_from_the_same_question_elsewhere(read):
    paragraphs = read(ROW, ROW | {"policy": "b", "question_id": 12})
    assert [paragraph.question.id for paragraph in paragraphs] == ["12", "12"]


def test_missing_columns_are_named(read):
    with pytest.raises(InputError, match=r"mine\.txt, row 1: no column named 'policy' or 'parag"):
        read({"question": "Capital of Peru?", "answers": ["Lima"]})


def test_a_file_with_no_rows_is_refused(read):
    with pytest.raises(InputError, match="no paragraphs"):
        read("policy,question,answers,paragraph")


def test_every_fault_is_reported_with_its_row(read):
    row = ROW | {"question_id": "p"}
    with pytest.raises(InputError) as raised:
        read(
            row,
            row,
            row | {"policy": "b", "question": "Capital of Chad?"},
            row | {"policy": "c", "answers": ["Quito"]},
            row | {"paragraph": " ", "answers": []},
            row | {"paragraph": "x" * 20_001},
            row | {"question": "Nul\0?"},
            row | {"model": "Nul\0"},
            row | {"paragraph": ["Lima."]},
            row | {"paragraph": "Half \ud83d"},
        )
    assert str(raised.value).splitlines() == [
        "mine.txt, row 2: policy 'a' already has this question in row 1",
        "mine.txt, row 3: question_id 'p' has a different question in row 1",
        "mine.txt, row 4: this question has different accepted answers in row 1",
        "mine.txt, row 5: the paragraph is empty",
        "mine.txt, row 5: there is no accepted answer",
        "mine.txt, row 6: the paragraph has 20,001 characters; the limit is 20,000",
        "mine.txt, row 7: the question holds a NUL character",
        "mine.txt, row 8: the provenance or an extra column holds a NUL character",
        "mine.txt, row 9: the paragraph is a list or an object, not text",
        "mine.txt, row 10: the paragraph holds half of a Unicode character",
    ]


def test_a_long_list_of_faults_is_cut_and_counted(read):
    with pytest.raises(InputError, match=r"row 20: the paragraph is empty\nmine\.txt: and 5 more$"):
        read(*[ROW | {"paragraph": ""}] * 25)
