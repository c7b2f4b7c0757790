import contextlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.errors import InputError
from pipeline.questions.answers import parse_answers


@pytest.mark.parametrize(
    ("cell", "answers"),
    [
        (["Lima", " Lima ", "", None, "Ciudad de los Reyes"], ("Lima", "Ciudad de los Reyes")),
        ('["Lima", "Cusco"]', ("Lima", "Cusco")),
        ("""['Lima', "Lima's centre"]""", ("Lima", "Lima's centre")),
        ("['Lima' 'Cusco'\n 'Puno']", ("Lima", "Cusco", "Puno")),
        (np.array(["Lima", "Cusco"]), ("Lima", "Cusco")),
        ([["Lima", "Rimac"], ["Cusco"]], ("Lima", "Rimac", "Cusco")),
        ({"Aliases": ["Rimac", "Lima"], "Value": "Lima"}, ("Lima", "Rimac")),
        ({"text": ["Lima"], "answer_start": [4]}, ("Lima",)),
        ("Lima | Cusco|", ("Lima", "Cusco")),
        ("Lima, Peru", ("Lima, Peru",)),
        ("|x|", ("|x|",)),
        ("[Fe(CN)6]", ("[Fe(CN)6]",)),
        ("[print(1)]", ("[print(1)]",)),
        ("None", ("None",)),
        ("007", ("007",)),
        (1969, ("1969",)),
        (1969.0, ("1969",)),
        (0, ("0",)),
        ("[1969, 3.10]", ("1969", "3.10")),
        (None, ()),
        (float("nan"), ()),
        (" ", ()),
        ("[]", ()),
    ],
)
def test_answers_are_read_however_they_are_written(cell, answers):
    assert parse_answers(cell) == answers


@pytest.mark.parametrize("cell", ["['Lima', 'Cus", "[‘Lima’]", {"city": "Lima"}, [[[[[[["a"]]]]]]]])
def test_a_broken_list_is_not_taken_for_one_answer(cell):
    with pytest.raises(InputError):
        parse_answers(cell)


@given(st.lists(st.text().map(str.strip).filter(bool), unique=True))
def test_a_printed_python_list_reads_back(answers):
    assert parse_answers(repr(answers)) == tuple(answers)


@given(st.text("[]{}'\"\\,: |a1\0"))
def test_any_text_gives_answers_or_a_message(text):
    with contextlib.suppress(InputError):
        assert all(answer and answer == answer.strip() for answer in parse_answers(text))
