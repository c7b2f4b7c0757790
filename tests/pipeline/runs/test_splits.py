import pytest

from analysis.errors import InputError
from pipeline.methods.linguistic.recipe import Limits
from pipeline.methods.linguistic.splits import allot
from pipeline.questions.question import Question
from pipeline.runs.splits import split_questions


def questions_in(*splits):
    return [Question(str(n), f"Fact {n}?", ("x",), split=split) for n, split in enumerate(splits)]


def ids(questions):
    return sorted(int(question.id) for question in questions)


@pytest.mark.parametrize("label", [None, "train", "validation"])
def test_without_a_test_split_a_fifth_is_held_out_by_seed(label):
    questions = questions_in(*[label] * 50)
    splits = split_questions(questions, seed=0)
    assert (len(splits.test), ids(splits.train + splits.test)) == (10, list(range(50)))
    assert split_questions(questions[::-1], seed=0) == splits
    assert ids(split_questions(questions, seed=1).test) != ids(splits.test)


def test_given_splits_are_kept_and_validation_is_not_trained_on():
    splits = split_questions(questions_in("train", "Test", "dev", None), seed=0)
    assert (ids(splits.train), ids(splits.test)) == ([0, 3], [1])


def test_a_test_question_under_another_id_is_not_trained_on(capsys):
    questions = [
        Question("0", "Who wrote Emma?", ("Austen",), "About Emma.", split="test"),
        Question("1", "who wrote emma", ("Austen",), split="train"),
        Question("2", "Emma is by whom?", ("Austen",), "About Emma.", split="train"),
        Question("3", "Who wrote Dracula?", ("Stoker",), split="train"),
    ]
    splits = split_questions(questions, seed=0)
    assert ids(splits.train) == [3]
    assert "2 left out of training" in capsys.readouterr().err


def parts_of(questions, **limits):
    splits = split_questions(questions, seed=0)
    return vars(allot(splits, Limits(**limits), reinforced=True, source="q.csv"))


def test_no_two_stages_share_a_question_or_its_wording():
    questions = questions_in(*["train"] * 40, *["dev"] * 5, *["test"] * 5)
    copies = [Question(f"1{q.id:0>2}", q.question.upper(), ("x",)) for q in questions]
    parts = parts_of(questions + copies)
    wordings = [q.question.lower() for part in parts.values() for q in part]
    assert sorted(wordings) == sorted(q.question.lower() for q in questions)
    assert (ids(parts["validation"]), len(parts["ppo"])) == ([40, 41, 42, 43, 44], 12)


def test_fine_tuning_on_more_questions_leaves_the_other_parts_alone():
    questions, limits = questions_in(*["train"] * 40, "test"), {"reward": 5, "ppo": 6}
    few, many = (parts_of(questions, train=n, validation=4, **limits) for n in (10, 20))
    assert [len(part) for part in few.values()] == [10, 5, 6, 4, 1]
    assert many | {"train": many["train"][:10]} == few


def test_too_few_questions_are_shared_in_proportion():
    limits = {"train": 601, "reward": 101, "ppo": 201, "validation": 101}
    parts = parts_of(questions_in(*["train"] * 14, "test"), **limits)
    assert [len(part) for part in parts.values()] == [7, 2, 3, 2, 1]
    with pytest.raises(InputError, match=r"q\.csv: reinforcement needs 4 different .* are 3"):
        parts_of(questions_in(*["train"] * 3, "test"), **limits)
