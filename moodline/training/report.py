"""A run's report: one HTML file that needs no network, with curves, figures, confusions and the worst mistakes."""

import base64
import io
from collections.abc import Sequence
from html import escape
from pathlib import Path

from matplotlib.figure import Figure

from moodline.records import Sentiment
from moodline.training.evaluation import Evaluation, Table, comparison_table
from moodline.training.labelled import Example
from moodline.training.progress import Progress

REPORT = "report.html"

_MISTAKES_SHOWN = 30
_CHARACTERS_SHOWN = 600
_STYLE = (
    "body{font:15px system-ui;margin:2em auto;max-width:75em}table{border-collapse:collapse;margin:1em 0}"
    "td,th{border:1px solid #ccc;padding:.3em .6em;text-align:left}img{max-width:100%}"
)


def write_report(
    out: Path,
    title: str,
    progress: Progress,
    evaluations: Sequence[Evaluation],
    val: Sequence[Example],
    val_sentiments: Sequence[Sentiment],
) -> None:
    """The mistakes come from val: whoever reads them will tune for them."""
    parts = [
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{escape(title)}</title><style>{_STYLE}</style>',
        f"<h1>{escape(title)}</h1>",
        f"<p>{progress.seconds / 60:.1f} minutes of training on {escape(progress.hardware)}. "
        f"Epoch {progress.best_epoch} did best on val. The model card says which weights were exported.</p>",
        f'<h2>Loss and accuracy</h2><img alt="Loss and accuracy by epoch" src="{_curves(progress)}">',
        "<h2>Figures of the exported bundle, in percent</h2>",
        _html(comparison_table(evaluations)),
        *(f"<h2>Confusion matrix: {escape(each.name)}</h2>{_html(_confusion(each))}" for each in evaluations),
        "<h2>Worst mistakes on val</h2>",
        _html(_worst_mistakes(val, val_sentiments)),
    ]
    (out / REPORT).write_text("\n".join(parts), encoding="utf-8")


def _curves(progress: Progress) -> str:
    figure = Figure(figsize=(10, 3.5), layout="constrained")
    numbers = range(1, len(progress.epochs) + 1)
    for axes, figure_name in zip(figure.subplots(1, 2), ("loss", "accuracy"), strict=True):
        for split in ("train", "val"):
            values = [getattr(epoch, f"{split}_{figure_name}") for epoch in progress.epochs]
            axes.plot(numbers, values, marker="o", label=split)
        axes.set(xlabel="epoch", ylabel=figure_name, xticks=numbers)
        axes.legend()
    image = io.BytesIO()
    figure.savefig(image, format="png")
    return "data:image/png;base64," + base64.b64encode(image.getvalue()).decode()


def _confusion(evaluation: Evaluation) -> Table:
    labels, counts = list(evaluation.metrics.classes), evaluation.metrics.confusion
    rows = [[label, *(f"{count:,}" for count in row)] for label, row in zip(labels, counts, strict=True)]
    return [["true \\ predicted", *labels, "skipped"], *rows]


def _worst_mistakes(examples: Sequence[Example], sentiments: Sequence[Sentiment]) -> Table:
    mistakes = sorted(
        (sentiment.probabilities[example.label], example.label, str(sentiment.label), example.text)
        for example, sentiment in zip(examples, sentiments, strict=True)
        if sentiment.probabilities and sentiment.label != example.label
    )
    rows = [
        [truth, predicted, f"{probability:.3f}", text[:_CHARACTERS_SHOWN]]
        for probability, truth, predicted, text in mistakes[:_MISTAKES_SHOWN]
    ]
    return [["True", "Predicted", "Probability of the true label", "Text"], *rows]


def _html(table: Table) -> str:
    def row(cells: list[str], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    return "<table>" + row(table[0], "th") + "".join(row(cells, "td") for cells in table[1:]) + "</table>"
