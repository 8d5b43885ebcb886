"""Makes an encoder narrower inside: fewer attention heads, and fewer units in its feed-forward blocks.

Those that the rest can best stand in for go first, and the rest are refitted by least squares to do so, after the idea
of Optimal Brain Surgeon. Training then mends what is left of the damage.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from moodline.errors import TrainingRefused
from moodline.model.manifest import EncoderShape
from moodline.training.bases import Base
from moodline.training.batches import Ids, every_question, sample
from moodline.training.graphs import dense_inputs, with_blank_head
from moodline.training.recipe import Model
from moodline.training.weights import Floats, Weights

_OBSERVED_TOKENS = 16_000
_DAMPING = 0.01
_KINDS = ("kernel", "bias")


def pruned(base: Base, model: Model, typical: Sequence[Ids]) -> Base:
    """The base with the heads and the inner width that the recipe asks for, judged on `typical` texts."""
    shape = base.shape
    if not isinstance(shape, EncoderShape) or not (model.heads or model.inner_width):
        return base
    heads, inner_width = model.heads or shape.heads, model.inner_width or shape.inner_width
    if heads > shape.heads or inner_width > shape.inner_width:
        raise TrainingRefused(
            f"{model.base} has {shape.heads} heads and an inner width of {shape.inner_width}. "
            "Set model.heads and model.inner_width no higher."
        )
    seen, weights = _observe(shape, base.weights, typical), dict(base.weights)
    for index in range(shape.layers):
        for feeders, part, group_size, groups in (
            (("query", "key", "value"), "attended", shape.size_of_head, heads),
            (("expand",), "contract", 1, inner_width),
        ):
            name = f"layer{index}.{part}"
            inputs, kernel = np.vstack(seen.pop(name)), weights[f"{name}.kernel"]
            kept, refitted = _keep_best(inputs, kernel, group_size, groups)
            mean = inputs.mean(axis=0)
            weights[f"{name}.kernel"] = refitted
            weights[f"{name}.bias"] = weights[f"{name}.bias"] + mean @ kernel - mean[kept] @ refitted
            # A bundle lacks the last layer's key bias, which changes nothing.
            for feeder in weights.keys() & {f"layer{index}.{each}.{kind}" for each in feeders for kind in _KINDS}:
                weights[feeder] = weights[feeder][..., kept]
    narrow = replace(shape, heads=heads, head_size=shape.size_of_head, inner_width=inner_width)
    return replace(base, shape=narrow, weights=weights)


def _observe(shape: EncoderShape, weights: Weights, typical: Sequence[Ids]) -> dict[str, list[Floats]]:
    """The last layer works only where it is asked, so it is asked about every token."""
    passes = [every_question(ids, reads_mentions=True) for ids in sample(typical, _OBSERVED_TOKENS)]
    seen = defaultdict(list)
    for part, values in dense_inputs(replace(shape, reads_mentions=True), with_blank_head(shape, weights), passes):
        if part.endswith(("attended", "contract")):
            seen[part].append(values)
    return seen


def _keep_best(inputs: Floats, kernel: Floats, group_size: int, groups: int) -> tuple[NDArray[np.intp], Floats]:
    """Which of a dense layer's inputs to keep, in whole groups, and the kernel that best makes do with them."""
    covariance = np.cov(inputs, rowvar=False, dtype=np.float32).astype(np.float64)
    covariance += _DAMPING * covariance.diagonal().mean() * np.eye(len(covariance))
    inverse = np.linalg.inv(covariance).astype(np.float32)
    kept, kernel = np.arange(len(kernel)), kernel.copy()
    while len(kept) > groups * group_size:
        loss_without = ((kernel**2).sum(axis=1) / inverse.diagonal()).reshape(-1, group_size).sum(axis=1)
        going = loss_without.argmin() * group_size + np.arange(group_size)
        shares = inverse[:, going] @ np.linalg.inv(inverse[np.ix_(going, going)])
        kernel -= np.dot(shares, kernel[going])
        inverse -= np.dot(shares, inverse[going])
        # The last group takes the freed place, which spares a copy of both matrices.
        last, size = slice(-group_size, None), len(kept) - group_size
        kept[going], kernel[going], inverse[going] = kept[last], kernel[last], inverse[last]
        inverse[:, going] = inverse[:, last]
        kept, kernel, inverse = kept[:size], kernel[:size], inverse[:size, :size]
    return kept, kernel
