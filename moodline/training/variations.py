"""New texts for teachers to label, made from the training texts: like them in style, but with other words."""

import random
import re
from collections.abc import Sequence

import numpy as np

from moodline.errors import TrainingRefused
from moodline.training.weights import Floats

_WORD = re.compile(r"(?<![@\w'])[A-Za-z]{4,}(?![\w'])")
# A shorter text has too little to vary, and a longer one costs a teacher too much.
_FEWEST_WORDS, _MOST_WORDS = 8, 32
_SHARE_SPLICED = 0.5
_SHARE_SWAPPED = 0.35
_NEIGHBOURS = 40
_WORDS_AT_ONCE = 500


def variations(
    texts: Sequence[str], count: int, vocabulary: dict[str, int], embeddings: Floats, draw: random.Random
) -> list[str]:
    """Some begin as one text and end as another. In all, some words give way to others with a like embedding."""
    if not count:
        return []
    sources = [words for words in map(str.split, dict.fromkeys(texts)) if _FEWEST_WORDS <= len(words) <= _MOST_WORDS]
    if not sources:
        raise TrainingRefused(
            f"No training text has {_FEWEST_WORDS} to {_MOST_WORDS} words. Set distillation.variations to 0."
        )
    drafts = []
    for _ in range(count):
        start, end = draw.choices(sources, k=2)
        cut = draw.uniform(0.25, 0.75) if draw.random() < _SHARE_SPLICED else 1
        drafts.append(" ".join(start[: int(cut * len(start))] + end[int(cut * len(end)) :]))
    near = _neighbours({word.lower() for draft in drafts for word in _WORD.findall(draft)}, vocabulary, embeddings)

    def swap(word: re.Match[str]) -> str:
        if word[0].lower() not in near or draw.random() >= _SHARE_SWAPPED:
            return word[0]
        other = draw.choice(near[word[0].lower()])
        return other.capitalize() if word[0][0].isupper() else other

    return [_WORD.sub(swap, draft) for draft in drafts]


def _neighbours(wanted: set[str], vocabulary: dict[str, int], embeddings: Floats) -> dict[str, list[str]]:
    words = sorted(filter(_WORD.fullmatch, vocabulary))
    # In float32, near ties would fall differently on another machine, and a run could not resume there.
    directions = (embeddings - embeddings.mean(axis=0, dtype=np.float64))[[vocabulary[word] for word in words]]
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    rows = [row for row, word in enumerate(words) if word in wanted]
    near: dict[str, list[str]] = {}
    for start in range(0, len(rows), _WORDS_AT_ONCE):
        part = rows[start : start + _WORDS_AT_ONCE]
        nearest = np.argpartition(-directions[part] @ directions.T, min(_NEIGHBOURS, len(words) - 1))[:, :_NEIGHBOURS]
        near |= {words[row]: [words[each] for each in sorted(its)] for row, its in zip(part, nearest, strict=True)}
    return near
