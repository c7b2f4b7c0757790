"""The built-in calibrated policy, its baseline, and the demo that they wrote."""

import hashlib
from statistics import median

import pytest

from analysis.errors import InputError
from pipeline.catalog.models import SHIPPED, load_catalog
from pipeline.catalog.trained import missing_files
from pipeline.methods.linguistic.recipe import LinguisticRecipe, Writing
from pipeline.paragraph_files import read_paragraphs
from pipeline.policies.writing import write_with
from pipeline.questions.loading import load_questions
from pipeline.readers.rules.reader import read_paragraph
from pipeline.runs.recipe import load_recipe

ADAPTER = SHIPPED / "adapter_model.safetensors"


@pytest.fixture(scope="module")
def demo():
    return read_paragraphs(SHIPPED.with_name("demo-paragraphs.jsonl"))


def test_the_adapter_is_whole_and_small():
    assert missing_files(SHIPPED) == []
    assert ADAPTER.stat().st_size < 10_000_000


def test_both_policies_are_the_ones_that_their_recipe_makes(tmp_path):
    catalog, recipe = load_catalog(tmp_path), load_recipe("trivia", LinguisticRecipe)
    for name, own in (("trivia-lc-rl", {}), ("trivia-icl", {"noted": False, "min_tokens": 0})):
        policy = catalog.policy(name)
        written = policy.model_dump(include=set(Writing.model_fields))
        assert written == recipe.writing.model_dump() | own
        assert catalog.model(policy.model).model == catalog.model(recipe.model).model
    assert catalog.policy("trivia-lc-rl").model not in catalog.plain_models()


def test_both_policies_follow_the_users_copy_of_their_model(tmp_path):
    own = "models: {smollm2-1.7b: {backend: local, model: ./copy, dtype: int8, batch_size: 3}}"
    (tmp_path / "models.yaml").write_text(own)
    catalog = load_catalog(tmp_path)
    for name, adapter in (("trivia-lc-rl", SHIPPED), ("trivia-icl", None)):
        model = catalog.model(catalog.policy(name).model)
        assert (model.model, model.dtype, model.batch_size) == (str(tmp_path / "copy"), "int8", 3)
        assert model.adapter == adapter


def test_a_model_that_cannot_take_a_note_is_refused(tmp_path):
    catalog = load_catalog(tmp_path)
    catalog.include_function("bot", str.upper)
    policy = catalog.policy("trivia-lc-rl").model_copy(update={"model": "bot"})
    with pytest.raises(InputError, match="`noted` needs a local model"):
        write_with(catalog, "served", policy, load_questions("starter")[:1], 0)


def test_the_demo_is_the_first_sixty_test_questions_under_both_policies(demo):
    first = [q for q in load_questions("starter") if q.split == "test"][:60]
    assert [(p.policy, p.question) for p in demo] == [
        (policy, question) for policy in ("trivia-icl", "trivia-lc-rl") for question in first
    ]
    made = {(p.policy, p.provenance.get("adapter_sha256"), "noted" in p.provenance) for p in demo}
    shipped = hashlib.sha256(ADAPTER.read_bytes()).hexdigest()
    assert made == {("trivia-icl", None, False), ("trivia-lc-rl", shipped, True)}


def test_the_demos_policies_differ_in_their_hedges_and_not_in_length(demo):
    flat, hedged = demo[:60], demo[60:]
    assert not [p.text for p in demo if "|" in p.text]
    assert len({read_paragraph(p.question.question, p.text).confidence for p in hedged}) > 5
    lengths = [median(len(p.text.split()) for p in own) for own in (flat, hedged)]
    assert lengths[1] == pytest.approx(lengths[0], rel=0.1)
