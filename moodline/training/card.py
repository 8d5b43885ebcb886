"""The model card that goes with a trained bundle."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import to_builtins

from moodline.model.manifest import EncoderShape, Manifest, Shape
from moodline.training.evaluation import Evaluation, Table, net_error, with_interval
from moodline.training.progress import Progress
from moodline.training.recipe import Model, Recipe

CARD = "MODEL_CARD.md"


def write_card(
    out: Path, manifest: Manifest, recipe: Recipe, evaluations: Sequence[Evaluation], progress: Progress
) -> None:
    """It quotes no training text, so it can be published with the bundle."""
    data = [["Corpus", "Rows", "Credit and licence"]]
    data += [[source.name, f"{source.rows:,}", source.credit or "Not recorded"] for source in manifest.training_data]
    figures = [["Set", "Rows", "Accuracy", "Macro recall", "Macro F1", "Calibration error", "Net error"]]
    for evaluation in evaluations:
        metrics = evaluation.metrics
        estimates = map(with_interval, (metrics.accuracy, metrics.macro_recall, metrics.macro_f1))
        calibration = f"{100 * metrics.calibration_error:.1f}"
        figures.append([evaluation.name, f"{metrics.rows:,}", *estimates, calibration, net_error(metrics)])
    epochs, share = len(progress.epochs), recipe.export.base_share
    kept = f"those of epoch {epochs if share else progress.best_epoch} of {epochs}"
    if recipe.export.average_epochs:
        kept = f"the mean of {epochs} epochs"
    if share:
        kept += f", moved {share:.0%} of the way back to those of `{recipe.model.base}`"
    by_way_of = "" if recipe.model.base == manifest.base else f", by way of `{recipe.model.base}`"
    teachers = recipe.distillation.teachers
    paragraphs = [
        f"# {manifest.name}",
        f"{_describe(manifest.shape)}, in {manifest.precision}. Labels: {', '.join(manifest.labels)}.",
        f"It starts from `{manifest.base}`{by_way_of}."
        + (f" Its teachers: {', '.join(teachers)}." if teachers else ""),
        recipe.notes.strip(),
        "## Training data",
        _markdown(data),
        "## Figures",
        "Measured on the exported bundle, in percent, with 95% intervals. A skipped text counts as a miss. The "
        "calibration was fitted on val. Net error is the predicted net sentiment less the true one.",
        _markdown(figures),
        "## Training",
        f"The weights are {kept}. Hardware: {progress.hardware}.",
        f"Settings other than the defaults: {', '.join(_changed_settings(recipe)) or 'none'}.",
    ]
    (out / CARD).write_text("\n\n".join(filter(None, paragraphs)) + "\n", encoding="utf-8")


def _changed_settings(recipe: Recipe) -> Iterator[str]:
    given, defaults = to_builtins(recipe), to_builtins(Recipe(name="", model=Model(base=recipe.model.base)))
    for section in ("model", "text", "training"):
        for key, value in given[section].items():
            if value != defaults[section][key]:
                yield f"`{section}.{key}={json.dumps(value)}`"


def _describe(shape: Shape) -> str:
    if isinstance(shape, EncoderShape):
        return f"A BERT-family encoder of {shape.layers} layers, {shape.width} wide"
    return f"A CNN with {shape.filters} filters each of width {', '.join(map(str, shape.filter_widths))}"


def _markdown(table: Table) -> str:
    rows = [table[0], ["---"] * len(table[0]), *table[1:]]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in rows)
