"""Sets the bundled model beside VADER, DistilBERT SST-2 and RoBERTa, each on one thread, and draws the chart.

    python benchmarks/peers.py DATA [--chart FILE.png]

DistilBERT is converted to a float32 bundle, which is faster than its `transformers` pipeline. RoBERTa's accuracy is
that of the predictions published with TweetEval, and its speed that of RoBERTa-base's weights in a float32 graph.
"""

import argparse
import json
import random
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import baseline
import numpy as np
from accuracy import corpus, heading, row
from matplotlib.figure import Figure
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer
from xopen import xopen

from moodline.model import Scorer
from moodline.model.metrics import measure
from moodline.model.runtime import WHOLE, Pass, Runtime
from moodline.records import NEGATIVE, NEUTRAL, POSITIVE, Sentiment
from moodline.training.checkpoints import read_checkpoint
from moodline.training.conversion import convert
from moodline.training.graphs import float_graph, with_blank_head
from moodline.training.labelled import Example

LABELS = (NEGATIVE, NEUTRAL, POSITIVE)
REVIEW_ROWS = {"trustpilot_pet_insurance": 1000, "threads_app_reviews": 1000, "amazon_alexa": 1000, "imdb": 200}
DISTILBERT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
# VADER's authors take a compound score within this of zero as neutral.
VADER_NEUTRAL = 0.05

Judge = Callable[[list[str]], list[Sentiment]]


def vader(texts: list[str]) -> list[Sentiment]:
    analyzer = SentimentIntensityAnalyzer()
    scores = [analyzer.polarity_scores(text)["compound"] for text in texts]
    return [Sentiment(LABELS[1 + (score >= VADER_NEUTRAL) - (score <= -VADER_NEUTRAL)], score) for score in scores]


def timed(judge: Judge, examples: list[Example]) -> tuple[list[Sentiment], float]:
    start = time.perf_counter()
    sentiments = judge([example.text for example in examples])
    return sentiments, len(examples) / (time.perf_counter() - start)


def macro_recall(examples: list[Example], sentiments: list[Sentiment]) -> float:
    return 100 * measure([example.label for example in examples], sentiments, LABELS).macro_recall.value


def side_accuracy(examples: list[Example], sentiments: list[Sentiment]) -> float:
    """How often the score's sign is right, without three-star reviews. A skipped text or a zero is a miss."""
    signs = {POSITIVE: 1, NEGATIVE: -1}
    pairs = zip(examples, sentiments, strict=True)
    return 100 * np.mean([signs[each.label] * (found.score or 0) > 0 for each, found in pairs if each.label in signs])


def sample(examples: list[Example], count: int) -> list[Example]:
    return random.Random(0).sample(examples, min(count, len(examples)))


def reviews(judges: dict[str, Judge], data: Path) -> None:
    heading("Reviews", "Model", "Macro recall", "Right side", "Texts a second")
    for name, count in REVIEW_ROWS.items():
        examples = sample(corpus(data, name, "test"), count)
        for model, judge in judges.items():
            sentiments, rate = timed(judge, examples)
            figures = macro_recall(examples, sentiments), side_accuracy(examples, sentiments)
            row(f"{name} ({len(examples):,})", model, *(f"{figure:.1f}" for figure in figures), f"{rate:,.0f}")


def roberta_rate(texts: list[str]) -> float:
    checkpoint = read_checkpoint("FacebookAI/roberta-base")
    weights = with_blank_head(checkpoint.shape, checkpoint.weights)
    runtime = Runtime(float_graph(checkpoint.shape, weights), threads=1)
    start = time.perf_counter()
    runtime.logits([Pass(each.ids, [WHOLE]) for each in checkpoint.tokenizer.encode_batch_fast(texts)])
    return len(texts) / (time.perf_counter() - start)


def tweets(judges: dict[str, Judge], data: Path) -> dict[str, tuple[float, float]]:
    """Each model's speed and macro recall on TweetEval's test set."""
    examples = corpus(data, "tweeteval_sentiment", "test")
    points = {}
    for model, judge in judges.items():
        chosen = sample(examples, 1000) if model == "DistilBERT SST-2" else examples
        sentiments, rate = timed(judge, chosen)
        points[model] = rate, macro_recall(chosen, sentiments)
    with xopen(data / "predictions/tweeteval_sentiment.jsonl.gz", encoding="utf-8") as lines:
        published = [Sentiment(json.loads(line)["roberta_retrained"]) for line in lines]
    rate = roberta_rate([example.text for example in sample(examples, 200)])
    points["RoBERTa, retrained on tweets"] = rate, macro_recall(examples, published)
    return points


def draw(points: dict[str, tuple[float, float]], reference: float, path: Path) -> None:
    figure = Figure(figsize=(7, 4), dpi=130, layout="constrained")
    axes = figure.subplots()
    axes.axvline(reference, color="#999999", linestyle=":")
    axes.annotate(" Tuned TinyBERT's speed", (reference, 0.03), xycoords=("data", "axes fraction"), color="#666666")
    for model, (rate, recall) in points.items():
        axes.scatter(rate, recall, s=70, color="#0072b2" if model == "Moodline" else "#777777")
        axes.annotate(f"{model}: {recall:.1f}", (rate, recall), (8, 5), textcoords="offset points")
    axes.set(xscale="log", xlabel="Tweets a second, one thread", ylabel="Macro recall on TweetEval's test set")
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.margins(0.18, 0.14)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--chart", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        convert(DISTILBERT, Path(folder), language="")
        judges = {"Moodline": Scorer(threads=1).score, "VADER": vader, "DistilBERT SST-2": Scorer(folder, 1).score}
    points = tweets(judges, arguments.data)
    texts = [example.text for example in sample(corpus(arguments.data, "tweeteval_sentiment", "test"), 3000)]
    reference = baseline.texts_per_second(texts, 1)
    heading("Tweets", "Macro recall", "Texts a second", "Times the baseline")
    for model, (rate, recall) in points.items():
        row(model, f"{recall:.1f}", f"{rate:,.0f}", f"{rate / reference:.2f}")
    if arguments.chart:
        draw(points, reference, arguments.chart)
    reviews(judges, arguments.data)


if __name__ == "__main__":
    main()
