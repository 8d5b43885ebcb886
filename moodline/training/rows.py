"""A run's texts as rows for the network: labelled, unlabelled and composed ones, each with what it should teach."""

import random
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from moodline.errors import TrainingRefused
from moodline.model.manifest import TrainingSource
from moodline.model.pieces import Pieces
from moodline.model.readability import OTHER_LANGUAGE, skip_reason
from moodline.model.tokens import TextEncoder
from moodline.records import NEUTRAL
from moodline.training.bases import Base
from moodline.training.batches import Ids, Rows, encode_pieces
from moodline.training.composition import Composer
from moodline.training.distillation import opinions, unlabelled_texts
from moodline.training.hardware import Hardware
from moodline.training.labelled import Example
from moodline.training.recipe import Recipe
from moodline.training.splits import Splits
from moodline.training.subjects import around_addressee, around_target, renamed
from moodline.training.targets import class_weights, label_targets
from moodline.training.variations import variations
from moodline.training.weights import Floats

# Otherwise a name that is mostly praised in the corpora would itself become praise.
_SHARE_RENAMED = 0.7


class _Collection:
    """Rows as they are gathered, with targets for the network's two questions."""

    def __init__(self, encoder: TextEncoder, reads_mentions: bool) -> None:
        self._encoder, self._reads_mentions = encoder, reads_mentions
        self.tokens: list[Ids] = []
        self._targets: list[Floats] = []
        self._weights: list[Floats] = []

    def add(self, texts: Sequence[Pieces], first: Floats, whole: Floats, weights: Floats | None = None) -> None:
        tokens = encode_pieces(self._encoder, texts)
        has_mention = np.array([(ids < 0).any() for ids in tokens], bool)
        questions = (first, whole * has_mention[:, None]) if self._reads_mentions else (first,)
        self.tokens += tokens
        self._targets.append(np.stack(questions, axis=1))
        self._weights.append(np.ones(len(tokens), np.float32) if weights is None else weights)

    def rows(self, neutral: Sequence[Ids] = ()) -> Rows:
        return Rows(self.tokens, np.concatenate(self._targets), np.concatenate(self._weights), neutral)


def prepare_rows(
    recipe: Recipe, base: Base, splits: Splits, folder: Path, hardware: Hardware
) -> tuple[Rows, Rows, tuple[TrainingSource, ...]]:
    """The training rows, the val rows, and what was added to the corpora. Teachers' opinions are kept in `folder`."""
    encoder, reads_mentions = TextEncoder(base.tokenizer, recipe.text), base.shape.reads_mentions
    _refuse_other_language(encoder, splits.train)
    if not reads_mentions and (recipe.composition.texts or any(example.target for example in splits.train)):
        raise TrainingRefused("Targets and composed texts need an encoder with model.reads_mentions = true.")
    settings, labels, smoothing = recipe.distillation, splits.labels, recipe.training.label_smoothing
    draw = random.Random(recipe.training.seed)
    texts, vocabulary = [example.text for example in splits.train], base.tokenizer.get_vocab()
    unlabelled = unlabelled_texts(settings, splits, vocabulary)
    unlabelled += variations(texts, settings.variations, vocabulary, base.weights["words.embeddings"], draw)
    views = opinions(settings.teachers, texts + unlabelled, labels, folder, hardware.threads)
    taught, answers = np.split(views, [len(texts)])
    given = label_targets([example.label for example in splits.train], labels, smoothing)
    # A text that no teacher can read keeps its whole label.
    blended = (1 - settings.weight * taught.sum(axis=1, keepdims=True)) * given + settings.weight * taught

    marked = [around_target(example) for example in splits.train]
    composer = Composer(splits.train, marked, draw)

    def to_learn(pieces: Pieces) -> Pieces:
        if len(pieces) > 1:
            return renamed(pieces, composer.name()) if draw.random() < _SHARE_RENAMED else pieces
        return around_addressee(pieces[0]) if reads_mentions else pieces

    train = _Collection(encoder, reads_mentions)
    # A target's label says nothing sure about the whole text, and a teacher knows nothing of targets.
    is_targeted = np.array([len(pieces) > 1 and not recipe.data.brands_are_targets for pieces in marked])[:, None]
    first, whole = np.where(is_targeted, given, blended), np.where(is_targeted, taught, blended)
    train.add(list(map(to_learn, marked)), first, whole, class_weights(splits.train, recipe.training.class_weights))
    neutral = [
        np.abs(ids)
        for ids, example in zip(train.tokens, splits.train, strict=True)
        if example.label == NEUTRAL and not example.target
    ]

    added = []
    if readable := np.flatnonzero(answers.any(axis=1)).tolist():
        train.add([to_learn([unlabelled[row]]) for row in readable], answers[readable], answers[readable])
        added.append(TrainingSource("unlabelled texts", len(readable), "Model-labelled, by the teachers"))
    if composed := composer.compose(recipe.composition.texts):
        first = label_targets([each.label for each in composed], labels, smoothing)
        whole = label_targets([each.whole for each in composed], labels, smoothing)
        train.add([each.pieces for each in composed], first, whole)
        added.append(TrainingSource("composed texts", len(composed), "Made and labelled by the project's patterns"))

    val, truth = _Collection(encoder, reads_mentions), label_targets([example.label for example in splits.val], labels)
    val.add(list(map(around_target, splits.val)), truth, np.zeros_like(truth))
    return train.rows(neutral), val.rows(), tuple(added)


def _refuse_other_language(encoder: TextEncoder, examples: list[Example]) -> None:
    language, sample = encoder.settings.language, examples[:: len(examples) // 200 + 1]
    if 2 * sum(skip_reason(encoder.prepare(each.text), language) == OTHER_LANGUAGE for each in sample) > len(sample):
        raise TrainingRefused(
            f"Most texts are not in the language {language!r}, so the bundle would skip them. Train from a base that "
            "knows their language, with its code in text.language."
        )
