"""Makes a model's probabilities match how often it is right on val."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from moodline.model.probabilities import Probabilities, softmax
from moodline.records import NEGATIVE, POSITIVE
from moodline.training.labelled import Example
from moodline.training.recipe import Export
from moodline.training.weights import Floats, Weights

# Narrow, because a small val set with no mistakes would otherwise ask for total confidence.
_TEMPERATURES = np.geomspace(0.6, 4, 80)
_OFFSET_ROUNDS = 20
_SHIFTS = sorted(np.linspace(-1, 1, 101), key=abs)


def calibration_rows(val: Sequence[Example]) -> list[int]:
    """The rows of the corpora with the most labels. Reviews with no neutral rows would make neutral look rare.

    Of those, corpora that label whole texts go first. Targets are harder, and would leave it too unsure of posts.
    """
    label_counts = Counter(source for source, _ in {(example.source, example.label) for example in val})
    targeted = {example.source for example in val if example.target}
    ranks = {source: (count, source not in targeted) for source, count in label_counts.items()}
    best = max(ranks.values())
    return [row for row, example in enumerate(val) if ranks[example.source] == best]


def calibrated(
    weights: Weights, val_logits: Floats, val_targets: Floats, settings: Export, labels: Sequence[str]
) -> Weights:
    """Fold the temperature with the lowest val loss into the output layer. That alone changes no label.

    Class weights give a chart a lean. `fit_offsets` undoes them wholly, and `level_net` only between the two opinions.
    """
    candidates = []
    for temperature in _TEMPERATURES:
        logits = val_logits / temperature
        offsets = _offsets(logits, val_targets) if settings.fit_offsets else np.zeros(logits.shape[1])
        if settings.level_net:
            offsets += _levelling(logits + offsets, val_targets, labels)
        candidates.append((-(val_targets * np.log(softmax(logits + offsets) + 1e-12)).sum(), temperature, offsets))
    _, temperature, offsets = min(candidates, key=lambda candidate: candidate[0])
    return weights | {
        "head.output.kernel": (weights["head.output.kernel"] / temperature).astype(np.float32),
        "head.output.bias": (weights["head.output.bias"] / temperature + offsets).astype(np.float32),
    }


def _levelling(logits: Probabilities, targets: Floats, labels: Sequence[str]) -> Probabilities:
    """Equal and opposite offsets for the two opinions: the smallest that bring net sentiment nearest to the truth."""
    signs = np.array([(label == POSITIVE) - (label == NEGATIVE) for label in labels], np.float64)
    true_net = (targets @ signs).sum()
    errors = [abs(signs[(logits + shift * signs).argmax(axis=1)].sum() - true_net) for shift in _SHIFTS]
    return signs * float(_SHIFTS[np.argmin(errors)])


def _offsets(logits: Floats, targets: Floats) -> Probabilities:
    """The loss is lowest where each label's probabilities add up to its count. Adding one keeps rare labels finite."""
    offsets = np.zeros(logits.shape[1])
    for _ in range(_OFFSET_ROUNDS):
        offsets += np.log((targets.sum(axis=0) + 1) / (softmax(logits + offsets).sum(axis=0) + 1))
    return offsets
