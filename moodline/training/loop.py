"""The one training loop: epochs, checkpoints and early stopping."""

import hashlib
import logging
import math
import time
from pathlib import Path

import msgspec
import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from safetensors.numpy import load_file
from tqdm import tqdm

from moodline.errors import TrainingRefused
from moodline.model.manifest import EncoderShape, Shape
from moodline.model.metrics import confusion_matrix, figures_of
from moodline.model.probabilities import softmax
from moodline.training.bases import Base
from moodline.training.batches import Rows, epoch_batches
from moodline.training.hardware import Hardware
from moodline.training.progress import Epoch, Progress, restore_progress, save_arrays, save_progress
from moodline.training.pruning import pruned
from moodline.training.recipe import Recipe
from moodline.training.trainer import Trainer
from moodline.training.weights import Floats, Weights

log = logging.getLogger(__name__)

SECONDS_BETWEEN_CHECKPOINTS = 120.0
_VAL_LOGITS = "val_logits"


class Diverged(TrainingRefused):
    """The loss stopped being a number."""


class Fitted(Struct, frozen=True):
    """The network to export, and what it gave for the val rows."""

    shape: Shape
    weights: Weights
    val_logits: Floats
    progress: Progress


def fit(recipe: Recipe, base: Base, train: Rows, val: Rows, hardware: Hardware, folder: Path) -> Fitted:
    """Train, or go on with the run saved in `folder`."""
    settings = recipe.training
    steps = math.ceil(len(train.tokens) / settings.batch_size)
    start = pruned(base, recipe.model, train.tokens)
    trainer = Trainer(recipe, start, train.targets.shape[2], steps * settings.epochs, hardware)
    progress = restore_progress(folder, _fingerprint(recipe, base, hardware, train, val), trainer.state)
    if progress.step or progress.epochs:
        log.info("Resuming after %d epochs and %d steps", len(progress.epochs), progress.step)

    while len(progress.epochs) < settings.epochs:
        if progress.epochs and len(progress.epochs) - progress.best_epoch >= settings.patience:
            log.info("Stopping early: val %s was best after epoch %d", settings.metric, progress.best_epoch)
            break
        progress.hardware = hardware.description
        _train_epoch(trainer, train, recipe, steps, progress, folder)
        _finish_epoch(trainer, len(train.tokens), val, recipe, progress, folder)
    if recipe.export.average_epochs or recipe.export.base_share:
        files = [_epoch_file(folder, number + 1) for number in range(len(progress.epochs))]
        weights = _mean_weights(files) if recipe.export.average_epochs else trainer.network.read_weights()
        weights = _moved_back(weights, start.weights, recipe.export.base_share)
        trainer.network.assign_weights(weights)
        return Fitted(start.shape, weights, trainer.predict(val), progress)
    weights = load_file(_epoch_file(folder, progress.best_epoch))
    val_logits = weights.pop(_VAL_LOGITS)
    return Fitted(start.shape, weights, val_logits, progress)


def val_figures(logits: Floats, val: Rows) -> dict[str, float]:
    matrix = confusion_matrix(val.targets[:, 0].argmax(axis=1), logits.argmax(axis=1), val.targets.shape[2])
    return {name: float(value) for name, value in figures_of(matrix).items()}


def _epoch_file(folder: Path, number: int) -> Path:
    return folder / f"epoch-{number}.safetensors"


def _mean_weights(files: list[Path]) -> Weights:
    """Later epochs learn the training topics by heart, and the mean often does better on new ones than any epoch."""
    if missing := [file for file in files if not file.exists()]:
        raise TrainingRefused(f"{missing[0]} was not kept, so epochs cannot be averaged. Choose another --out.")
    mean: Weights = {}
    for file in files:
        mean = {name: mean.get(name, 0) + values / len(files) for name, values in load_file(file).items()}
    del mean[_VAL_LOGITS]
    return mean


def _moved_back(weights: Weights, base: Weights, share: float) -> Weights:
    """Part of the way back to the base, a model keeps most of what it has gained and less of what it has memorised."""
    return {name: values + np.float32(share) * (base.get(name, values) - values) for name, values in weights.items()}


def _train_epoch(trainer: Trainer, train: Rows, recipe: Recipe, steps: int, progress: Progress, folder: Path) -> None:
    settings, epoch = recipe.training, len(progress.epochs)
    batches = epoch_batches(train, trainer.layout, settings, epoch, skip=progress.step)
    bar = tqdm(batches, f"Epoch {epoch + 1}/{settings.epochs}", steps, initial=progress.step, mininterval=1)
    saved_at = stepped_at = time.monotonic()
    for batch in bar:
        loss, right = trainer.learn(batch)
        if not math.isfinite(loss):
            raise Diverged("The loss is no longer a number. Lower training.learning_rate and start afresh.")
        now = time.monotonic()
        progress.step += 1
        progress.loss += loss
        progress.right += right
        progress.seconds += now - stepped_at
        stepped_at = now
        bar.set_postfix(loss=f"{progress.loss / (progress.step * settings.batch_size):.3f}", refresh=False)
        if now - saved_at >= SECONDS_BETWEEN_CHECKPOINTS:
            save_progress(folder, progress, trainer.state)
            saved_at = now


def _finish_epoch(trainer: Trainer, rows: int, val: Rows, recipe: Recipe, progress: Progress, folder: Path) -> None:
    settings = recipe.training
    logits = trainer.predict(val)
    probabilities, truth = softmax(logits), val.targets[:, 0].argmax(axis=1)
    figures = val_figures(logits, val)
    val_loss = float(-np.log(probabilities[np.arange(len(truth)), truth] + 1e-9).mean())
    metric = figures[settings.metric]
    progress.epochs.append(Epoch(progress.loss / rows, progress.right / rows, val_loss, figures["accuracy"], metric))
    progress.step, progress.loss, progress.right = 0, 0.0, 0
    number = len(progress.epochs)
    log.info("Epoch %d: val loss %.3f, val %s %.4f", number, val_loss, settings.metric, metric)

    # The weights go first: the state must never name an epoch whose file is missing.
    save_arrays(_epoch_file(folder, number), trainer.network.read_weights() | {_VAL_LOGITS: logits})
    save_progress(folder, progress, trainer.state)
    if not settings.keep_epochs:
        for other in set(range(1, number + 1)) - {progress.best_epoch}:
            _epoch_file(folder, other).unlink(missing_ok=True)


def _fingerprint(recipe: Recipe, base: Base, hardware: Hardware, train: Rows, val: Rows) -> str:
    """Only what shapes the weights counts, so a finished run can be exported again with other export settings."""
    digest = hashlib.sha256(msgspec.json.encode([recipe.model, replace(recipe.training, keep_epochs=False)]))
    # Loss scaling adds variables to the optimizer, so a state saved under one policy does not fit another.
    digest.update(hardware.policy.encode())
    # A new CNN's embeddings come from a decomposition whose last bits differ between machines.
    if base.parent or isinstance(base.shape, EncoderShape):
        for name in sorted(base.weights):
            digest.update(base.weights[name].tobytes())
    for rows in (train, val):
        for part in (np.concatenate(rows.tokens), rows.targets, rows.weights):
            digest.update(part.tobytes())
    return digest.hexdigest()
