import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from moodline.errors import TrainingRefused
from moodline.training.variations import variations

FRUITS = [f"fruit{first}{second}" for first in "abcdefg" for second in "abcdefg"]
TOOLS = [word.replace("fruit", "tool") for word in FRUITS]
VOCABULARY = {word: row for row, word in enumerate([*FRUITS, *TOOLS, "##ing", "[CLS]"])}
EMBEDDINGS = np.random.default_rng(0).normal(size=(len(VOCABULARY), 8)).astype(np.float32)
EMBEDDINGS[: len(FRUITS), 0] += 50


def vary(texts, count, seed=0):
    return variations(texts, count, VOCABULARY, EMBEDDINGS, random.Random(seed))


def test_a_word_gives_way_only_to_a_like_one_and_keeps_its_capital():
    made = [text.split() for text in vary(["Fruitaa is not my toolaa says @fruitaa unknown"], 200)]
    fruits, tools = {words[0] for words in made}, {words[4] for words in made}
    assert {"Fruitaa"} < fruits <= {word.capitalize() for word in FRUITS}
    assert {"toolaa"} < tools <= set(TOOLS)
    assert {(*words[1:4], *words[5:]) for words in made} == {("is", "not", "my", "says", "@fruitaa", "unknown")}


def test_some_begin_as_one_text_and_end_as_another():
    assert {(text[0], text[-1]) for text in vary(["a " * 8, "b " * 20, "c " * 7, "d " * 33], 100)} == {
        (start, end) for start in "ab" for end in "ab"
    }


@given(st.lists(st.text()), st.integers(0, 20), st.integers())
def test_any_texts_give_as_many_as_asked_and_the_same_from_the_same_seed(texts, count, seed):
    texts = [*texts, " ".join(FRUITS[:8])]
    assert len(made := vary(texts, count, seed)) == count
    assert made == vary(texts, count, seed)


def test_texts_that_cannot_be_varied_are_refused():
    assert vary(["too short"], 0) == []
    with pytest.raises(TrainingRefused, match="8 to 32 words"):
        vary(["too short"], 5)
