"""What teacher bundles think of labelled and unlabelled texts."""

import hashlib
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file
from tqdm import tqdm

from moodline.errors import TrainingRefused
from moodline.model import Scorer
from moodline.training.labelled import read_posts
from moodline.training.progress import save_arrays
from moodline.training.recipe import Distillation
from moodline.training.splits import Splits, text_key
from moodline.training.weights import Floats

_TEXTS_PER_SAVE = 10_000
_PLAIN_WORD = re.compile(r"(?<![@\w])[a-z]{3,}\b")


def unlabelled_texts(settings: Distillation, splits: Splits, vocabulary: dict[str, int]) -> list[str]:
    """Distinct texts that are in no split: a held-out text must stay unseen, even without its label."""
    if (settings.unlabelled or settings.variations) and not settings.teachers:
        raise TrainingRefused("Unlabelled texts need a teacher to label them. Set distillation.teachers.")
    texts = {text_key(post.text): post.text for path in settings.unlabelled for post in read_posts(Path(path))}
    for example in (*splits.train, *splits.val, *splits.test) if texts else ():
        texts.pop(text_key(example.text), None)
    if settings.unlabelled_rows is None:
        return list(texts.values())
    return _with_rarest_words(list(texts.values()), vocabulary)[: settings.unlabelled_rows]


def opinions(
    teachers: Sequence[str], texts: Sequence[str], labels: Sequence[str], folder: Path, threads: int | None
) -> Floats:
    """The teachers' mean probabilities for each text, or zeros where none can read it."""
    scorers = [_teacher(source, labels, threads) for source in teachers]
    votes = np.zeros((len(texts), len(labels)), np.float32)
    for scorer in scorers:
        votes += _ask(scorer, texts, folder / "teachers")[:, [scorer.labels.index(label) for label in labels]]
    mean: Floats = votes / np.maximum(votes.sum(axis=1, keepdims=True), np.float32(1e-6))
    return mean


def _with_rarest_words(texts: list[str], vocabulary: dict[str, int]) -> list[str]:
    """First the texts that hold a word which few earlier ones do: a student learns only the words that it meets."""
    seen = Counter[str]()
    rarity = []
    for text in texts:
        words = vocabulary.keys() & _PLAIN_WORD.findall(text.lower())
        rarity.append(min(map(seen.__getitem__, words), default=len(texts)))
        seen.update(words)
    return [texts[row] for row in np.argsort(rarity, kind="stable")]


def _teacher(source: str, labels: Sequence[str], threads: int | None) -> Scorer:
    teacher = Scorer(source, threads)
    if set(teacher.labels) != set(labels):
        raise TrainingRefused(
            f"The teacher {source} has the labels {', '.join(teacher.labels)}, and the data has {', '.join(labels)}. "
            "Choose a teacher with the same labels."
        )
    return teacher


def _ask(teacher: Scorer, texts: Sequence[str], folder: Path) -> Floats:
    """A teacher may take hours, so its opinions are saved as they come, by text: other data can use them again."""
    folder /= teacher.name.rpartition("@")[2]
    known: dict[bytes, Floats] = {}
    for saved in map(load_file, folder.glob("*.safetensors")):
        known.update(zip(map(bytes, saved["keys"]), saved["probabilities"], strict=True))
    keys = [hashlib.blake2b(text.encode(errors="replace"), digest_size=12).digest() for text in texts]
    missing = list({key: text for key, text in zip(keys, texts, strict=True) if key not in known}.items())
    for start in tqdm(range(0, len(missing), _TEXTS_PER_SAVE), f"Asking {teacher.name}"):
        new_keys, new_texts = zip(*missing[start : start + _TEXTS_PER_SAVE], strict=True)
        answers = (each.probabilities or {} for each in teacher.score(new_texts))
        rows = np.array([[answer.get(label, 0) for label in teacher.labels] for answer in answers], np.float32)
        saved = {"keys": np.array(list(map(list, new_keys)), np.uint8), "probabilities": rows}
        save_arrays(folder / f"{new_keys[0].hex()}.safetensors", saved)
        known.update(zip(new_keys, rows, strict=True))
    return np.array([known[key] for key in keys], np.float32).reshape(len(keys), len(teacher.labels))
