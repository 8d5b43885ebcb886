"""A training run from end to end: recipe and splits in; bundle, report and model card out."""

import logging
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from moodline.errors import TrainingRefused
from moodline.model import Scorer
from moodline.model.bundle import write_manifest
from moodline.model.manifest import Manifest
from moodline.model.metrics import measure
from moodline.training.bases import Base
from moodline.training.calibration import calibrated, calibration_rows
from moodline.training.card import write_card
from moodline.training.evaluation import SUMMARY, Evaluation, evaluate, sentiments_of
from moodline.training.export import export_bundle
from moodline.training.hardware import Hardware
from moodline.training.loop import fit
from moodline.training.recipe import Recipe
from moodline.training.report import write_report
from moodline.training.rows import prepare_rows
from moodline.training.splits import Splits

log = logging.getLogger(__name__)

RUN_FOLDER = "run"


class Outcome(Struct, frozen=True):
    """Figures of the exported bundle. `tests` has one entry for each corpus."""

    val: Evaluation
    tests: list[Evaluation]


def train(recipe: Recipe, base: Base, splits: Splits, out: Path, hardware: Hardware) -> Outcome:
    """The same call resumes an interrupted run, and exports a finished one again."""
    refuse_overwriting(recipe.model.base, out)
    make_folder(out / RUN_FOLDER)
    train_rows, val_rows, added = prepare_rows(recipe, base, splits, out / RUN_FOLDER, hardware)
    log.info("Training on %s: %d rows, %d for val", hardware.description, len(train_rows.tokens), len(splits.val))
    fitted = fit(recipe, base, train_rows, val_rows, hardware, out / RUN_FOLDER)

    # A model that is trained further still owes its earlier data their credit.
    inherited = base.parent.training_data if base.parent else ()
    sources = tuple(each for each in splits.sources if each.name not in {old.name for old in inherited})
    manifest = Manifest(
        name=recipe.name,
        labels=splits.labels,
        text=recipe.text,
        shape=fitted.shape,
        precision=recipe.export.precision,
        ending_tokens=recipe.export.ending_tokens,
        base=base.parent.base if base.parent else recipe.model.base,
        training_data=inherited + sources + added,
    )
    fair = calibration_rows(splits.val)
    weights = calibrated(fitted.weights, fitted.val_logits[fair], val_rows.targets[fair, 0], recipe.export.fit_offsets)
    export_bundle(out, manifest, base.tokenizer, weights, train_rows.tokens, val_rows.tokens)

    log.info("Measuring the exported bundle on %d val and %d test rows", len(splits.val), len(splits.test))
    scorer = Scorer(out, hardware.threads)
    val_sentiments = sentiments_of(scorer, splits.val)
    val = Evaluation("val", measure([example.label for example in splits.val], val_sentiments, splits.labels))
    tests = [
        replace(evaluate(scorer, [row for row in splits.test if row.source == source]), name=f"{source} test")
        for source in dict.fromkeys(row.source for row in splits.test)
    ]
    manifest = replace(manifest, metrics={each.name: _headline(each) for each in (val, *tests)})
    write_manifest(out, manifest)
    write_card(out, manifest, recipe, [val, *tests], fitted.progress)
    write_report(out, scorer.name, fitted.progress, [val, *tests], splits.val, val_sentiments)
    return Outcome(val, tests)


def refuse_overwriting(source: str | Path, out: Path) -> None:
    if Path(source).resolve() == out.resolve():
        raise TrainingRefused(f"{out} holds the model to start from. Choose another --out, so that you can go back.")


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise TrainingRefused(f"{folder} cannot be made ({error.strerror}). Choose another --out.") from None


def _headline(evaluation: Evaluation) -> dict[str, float]:
    figures = {key: round(getattr(evaluation.metrics, key).value, 4) for key in SUMMARY}
    return {"rows": evaluation.metrics.rows, **figures}
