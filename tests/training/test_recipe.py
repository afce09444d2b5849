import pytest

import pynoise
from pynoise import Budget, Recipe


def test_a_budget_grows_with_the_corpus_between_its_limits():
    assert [Budget(2, least=10, most=100).frames(frames) for frames in (1, 20, 1000)] == [10, 40, 100]


@pytest.mark.parametrize(
    "field", [{"speeds": ()}, {"snrs": ()}, {"skip": 0.5}, {"state_range": (5, 2)}, {"gaussians": 0}], ids=str
)
def test_a_senseless_field_is_named(field):
    with pytest.raises(ValueError, match=next(iter(field))):
        Recipe(**field)


def test_plain_is_a_recipe(corpus, bank):
    assert pynoise.train(corpus, recipe=Recipe.plain(), gaussians=2).to_bytes() == bank.to_bytes()
    with pytest.raises(ValueError, match="leave out one"):
        pynoise.train(corpus, plain=True, recipe=Recipe())
