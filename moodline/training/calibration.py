"""Makes a model's probabilities match how often it is right on val."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from moodline.model.probabilities import Probabilities, softmax
from moodline.training.labelled import Example
from moodline.training.weights import Floats, Weights

# Narrow, because a small val set with no mistakes would otherwise ask for total confidence.
_TEMPERATURES = np.geomspace(0.6, 4, 80)
_OFFSET_ROUNDS = 20


def calibration_rows(val: Sequence[Example]) -> list[int]:
    """The rows of the corpora with the most labels. Reviews with no neutral rows would make neutral look rare.

    Of those, corpora that label whole texts go first. Targets are harder, and would leave it too unsure of posts.
    """
    label_counts = Counter(source for source, _ in {(example.source, example.label) for example in val})
    targeted = {example.source for example in val if example.target}
    ranks = {source: (count, source not in targeted) for source, count in label_counts.items()}
    best = max(ranks.values())
    return [row for row, example in enumerate(val) if ranks[example.source] == best]


def calibrated(weights: Weights, val_logits: Floats, val_targets: Floats, fit_offsets: bool = False) -> Weights:
    """Fold the temperature with the lowest val loss into the output layer. That alone changes no label.

    With `fit_offsets`, each label also gets an offset. That undoes the lean which class weights give a chart.
    """
    candidates = []
    for temperature in _TEMPERATURES:
        logits = val_logits / temperature
        offsets = _offsets(logits, val_targets) if fit_offsets else np.zeros(logits.shape[1])
        candidates.append((-(val_targets * np.log(softmax(logits + offsets) + 1e-12)).sum(), temperature, offsets))
    _, temperature, offsets = min(candidates, key=lambda candidate: candidate[0])
    return weights | {
        "head.output.kernel": (weights["head.output.kernel"] / temperature).astype(np.float32),
        "head.output.bias": (weights["head.output.bias"] / temperature + offsets).astype(np.float32),
    }


def _offsets(logits: Floats, targets: Floats) -> Probabilities:
    """The loss is lowest where each label's probabilities add up to its count. Adding one keeps rare labels finite."""
    offsets = np.zeros(logits.shape[1])
    for _ in range(_OFFSET_ROUNDS):
        offsets += np.log((targets.sum(axis=0) + 1) / (softmax(logits + offsets).sum(axis=0) + 1))
    return offsets
