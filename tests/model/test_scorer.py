import gzip
import json
import random
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moodline.model import Scorer
from moodline.model.metrics import measure

CASES = [json.loads(line) for line in (Path(__file__).parent / "behaviour.jsonl").read_text("utf-8").splitlines()]
LABELLED_CASES = [case for case in CASES if "label" in case]


@pytest.fixture(scope="module")
def scorer():
    return Scorer(threads=1)


@pytest.mark.parametrize("case", LABELLED_CASES, ids=lambda case: f"{case['kind']}: {case['text'][:30]}")
def test_the_kinds_of_text_that_trip_other_tools_get_the_right_label(scorer, case):
    assert scorer.score([case["text"]])[0].label == case["label"]


def test_a_score_is_the_same_alone_in_any_batch_and_on_any_number_of_threads(scorer):
    words = " ".join(case["text"][:80] for case in CASES).split()
    draw = random.Random(0)
    texts = [" ".join(draw.choices(words, k=draw.randint(1, 8))) for _ in range(300)] + [c["text"] for c in CASES]
    alone = [scorer.score([text])[0] for text in texts]
    assert scorer.score(texts) == alone
    assert Scorer(threads=3).score(texts[::-1]) == alone[::-1]


@given(st.lists(st.text(st.characters(exclude_categories=())), max_size=4))
def test_every_text_gets_either_probabilities_or_a_reason(scorer, texts):
    sentiments = scorer.score(texts)
    assert len(sentiments) == len(texts)
    for sentiment in sentiments:
        assert (sentiment.label is None) == (sentiment.probabilities is None) == (sentiment.skipped is not None)
        if sentiment.probabilities:
            assert sum(sentiment.probabilities.values()) == pytest.approx(1, abs=2e-4)
            assert sentiment.probabilities[sentiment.label] == max(sentiment.probabilities.values())


def test_nul_and_half_a_surrogate_pair_are_read_past(scorer):
    assert [each.label for each in scorer.score(["I love\0 it", "I hate it \ud83d"])] == ["positive", "negative"]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "no text"),
        (" \n", "no text"),
        ("@acme @zenith https://example.com/a", "no text"),
        ("Das ist wirklich ein schlechter Laden", "other language"),
        ("Это ужасно", "other language"),
        ("😡", None),
    ],
)
def test_an_unreadable_text_says_why(scorer, text, reason):
    assert scorer.score([text])[0].skipped == reason


def test_a_long_review_is_read_to_its_last_sentence(scorer):
    opening = "I ordered it on Monday and the parcel came on Thursday. " * 300
    endings = ["Terrible, it broke at once and I hate it.", "Wonderful, I love it and it works perfectly."]
    assert [each.label for each in scorer.score([opening + ending for ending in endings])] == ["negative", "positive"]


@pytest.mark.parametrize("limit", ["_TEXTS_AT_ONCE", "_CHARACTERS_AT_ONCE"])
def test_working_in_portions_loses_and_reorders_nothing(scorer, monkeypatch, limit):
    texts = ["good", "", "bad", "a", "b", "", "fine"]
    whole = scorer.score(texts)
    monkeypatch.setattr(f"moodline.model.scorer.{limit}", 3)
    assert scorer.score(texts) == whole


def test_one_string_is_not_taken_for_a_list_of_letters(scorer):
    with pytest.raises(TypeError, match="list of texts"):
        scorer.score("hello")


def test_scoring_loads_neither_the_training_libraries_nor_the_hubs_client():
    code = (
        "import sys, moodline.model; assert 'onnxruntime' not in sys.modules; moodline.model.Scorer().score(['hi']);"
        "print({'tensorflow', 'keras', 'transformers', 'onnx', 'huggingface_hub'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_the_bundled_model_reaches_its_macro_recall_on_tweeteval(data):
    with gzip.open(data / "corpora/tweeteval_sentiment/test.jsonl.gz") as lines:
        rows = [json.loads(line) for line in lines]
    scorer = Scorer()
    metrics = measure([row["label"] for row in rows], scorer.score([row["text"] for row in rows]), scorer.labels)
    assert metrics.macro_recall.value >= 0.703
    assert metrics.skipped <= 0.005 * len(rows)
