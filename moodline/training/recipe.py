"""A recipe: every setting of a training run, read from a small TOML file."""

import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from moodline.errors import TrainingRefused
from moodline.model.bundle import Bundle
from moodline.model.manifest import Activation, Precision, TextSettings
from moodline.records import NEGATIVE, NEUTRAL, POSITIVE

BUILT_IN = Path(__file__).parent / "recipes"
# A team's own posts seldom compare brands, and adapting on them alone would let that skill fade.
_TEXTS_REHEARSED = 100

Count = Annotated[int, Meta(ge=1)]
Share = Annotated[float, Meta(ge=0, le=1)]
Rate = Annotated[float, Meta(ge=0, lt=1)]
Positive = Annotated[float, Meta(gt=0)]


class Section(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """A misspelt key is an error, not a setting that silently does nothing."""


class Corpus(Section, frozen=True):
    """A folder or file under `--data`, and which of its rows to use. `drop` holds shell-style label patterns.

    Its labels are toward whom `target_column` names in each row, or toward one `target`, where the text mentions that.
    """

    path: str
    credit: str = ""
    label_column: str | None = None
    target_column: str | None = None
    target: str = ""
    rename: dict[str, str] = {}
    drop: tuple[str, ...] = ()
    rows_per_label: Count | None = None
    max_words: Count | None = None


class Data(Section, frozen=True):
    """With no `labels`, they come from the data. The row limits take seeded, stratified subsets.

    With `brands_are_targets`, a row's label is both its whole text's and that of the row's brand.
    """

    corpora: tuple[Corpus, ...] = ()
    labels: tuple[str, ...] = ()
    label_column: str | None = None
    rename: dict[str, str] = {}
    val_share: Annotated[float, Meta(gt=0, lt=0.5)] = 0.1
    test_share: Annotated[float, Meta(gt=0, lt=0.5)] = 0.1
    split_by_text: bool = False
    brands_are_targets: bool = False
    train_rows: Count | None = None
    val_rows: Count | None = None
    test_rows: Count | None = None


class Model(Section, frozen=True):
    """`base` is a checkpoint, or a bundle's folder. A CNN takes only a checkpoint's tokenizer and word embeddings."""

    base: str
    architecture: Literal["encoder", "cnn"] = "encoder"
    head_width: Count = 128
    head_activation: Activation = "relu"
    dropout: Rate = 0.1
    head_dropout: Rate = 0.1
    train_embeddings: bool = True
    layers: Count | None = None
    heads: Count | None = None
    inner_width: Count | None = None
    reads_mentions: bool = False
    frozen_layers: Annotated[int, Meta(ge=0)] = 0
    embedding_width: Count = 200
    filters: Count = 100
    filter_widths: Annotated[tuple[Count, ...], Meta(min_length=1)] = (2, 3, 4)


class Training(Section, frozen=True):
    """`class_weights` runs from 0 (none) to 1 (every label of a corpus weighs the same)."""

    epochs: Count = 3
    batch_size: Count = 32
    learning_rate: Positive = 5e-5
    embedding_rate_factor: Positive = 1.0
    warmup: Rate = 0.06
    weight_decay: Rate = 0.01
    label_smoothing: Rate = 0.0
    class_weights: Share = 0.0
    token_dropout: Rate = 0.0
    token_swaps: Rate = 0.0
    long_batches: Share = 0.0
    metric: Literal["accuracy", "macro_recall", "macro_f1", "weighted_f1"] = "macro_f1"
    patience: Count = 2
    keep_epochs: bool = False
    seed: Annotated[int, Meta(ge=0, lt=2**31)] = 0


class Distillation(Section, frozen=True):
    """`teachers` are bundles. `weight` is their share in the target of a text that also has a label."""

    teachers: tuple[str, ...] = ()
    unlabelled: tuple[str, ...] = ()
    unlabelled_rows: Count | None = None
    variations: Annotated[int, Meta(ge=0)] = 0
    weight: Share = 0.5


class Composition(Section, frozen=True):
    """How many texts to compose from the project's patterns."""

    texts: Annotated[int, Meta(ge=0)] = 0


class Export(Section, frozen=True):
    """With `average_epochs`, the bundle gets the mean of every epoch's weights, not the best epoch's.

    With `base_share`, it gets that mean or else the last epoch's weights, moved this far back toward the base's.
    """

    precision: Precision = "int8"
    average_epochs: bool = False
    base_share: Annotated[float, Meta(ge=0, lt=1)] = 0.0
    fit_offsets: bool = False
    ending_tokens: Annotated[int, Meta(ge=0)] = 0


class Range(Section, frozen=True):
    """An interval for `moodline tune`. Whole-number bounds give whole numbers."""

    low: int | float
    high: int | float
    log: bool = False


class Recipe(Section, frozen=True, kw_only=True):
    """`notes` is Markdown for the model card. `search` maps a setting's dotted name to a range or to choices."""

    name: str
    notes: str = ""
    model: Model
    data: Data = Data()
    text: TextSettings = TextSettings()
    training: Training = Training()
    distillation: Distillation = Distillation()
    composition: Composition = Composition()
    export: Export = Export()
    search: dict[str, Range | list[int | float | str | bool]] = {}

    def __post_init__(self) -> None:
        if self.export.average_epochs and not self.training.keep_epochs:
            raise ValueError("export.average_epochs needs training.keep_epochs = true")
        if self.export.ending_tokens > self.text.max_tokens - 2:
            raise ValueError("export.ending_tokens does not fit in text.max_tokens")


def load_recipe(name_or_path: str) -> Recipe:
    """Read a built-in recipe by its name, or any other by its path."""
    built_in = {path.stem: path for path in sorted(BUILT_IN.glob("*.toml"))}
    path = built_in.get(name_or_path, Path(name_or_path))
    if not path.is_file():
        raise TrainingRefused(
            f"There is no recipe {name_or_path!r}. Give a TOML file or one of: {', '.join(built_in)}."
        )
    try:
        document = {"name": path.stem} | tomllib.loads(path.read_text(encoding="utf-8"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise TrainingRefused(f"{path} is not valid TOML: {error}. Start from a copy of one in {BUILT_IN}.") from None
    if "extends" not in document:
        return _checked(document)
    if (parent := str(document.pop("extends"))) not in built_in:
        raise TrainingRefused(f"{path} extends {parent!r}, which is not built in. Name one of: {', '.join(built_in)}.")
    # Notes describe one model, so they are not handed down.
    return _checked(_extended(msgspec.to_builtins(load_recipe(parent)) | {"notes": ""}, document))


def _extended(parent: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """What is malformed is left for the check to name."""
    merged = parent | changes
    for name, table in changes.items():
        if isinstance(table, dict) and isinstance(parent.get(name), dict):
            merged[name] = parent[name] | table
            if name == "data" and isinstance(table.get("corpora"), list):
                merged[name]["corpora"] = _extended_corpora(parent[name]["corpora"], table["corpora"])
    return merged


def _extended_corpora(inherited: Sequence[dict[str, Any]], given: list[Any]) -> list[Any]:
    """The first entry with an inherited corpus's path changes that corpus. Any other is added."""
    places, corpora = {each["path"]: place for place, each in enumerate(inherited)}, list(inherited)
    for each in given:
        if isinstance(each, dict) and (path := str(each.get("path"))) in places:
            corpora[places.pop(path)] |= each
        else:
            corpora.append(each)
    return corpora


def recipe_to_adapt(bundle: Bundle, unlabelled: Path | None = None) -> Recipe:
    """The built-in `adapt` recipe, with what the bundle itself settles. The bundle teaches any unlabelled texts."""
    manifest = bundle.manifest
    settings: dict[str, object] = {
        "model.base": f"{manifest.name}@{bundle.version()}",
        "data.labels": manifest.labels,
        "text": msgspec.to_builtins(manifest.text),
        "export.precision": manifest.precision,
        "export.ending_tokens": manifest.ending_tokens,
    }
    if manifest.shape.reads_mentions:
        settings["data.brands_are_targets"] = True
        if set(manifest.labels) == {NEGATIVE, NEUTRAL, POSITIVE}:
            settings["composition.texts"] = _TEXTS_REHEARSED
    if unlabelled:
        settings |= {"distillation.teachers": [str(bundle.folder)], "distillation.unlabelled": [str(unlabelled)]}
    return with_settings(load_recipe("adapt"), settings)


def with_settings(recipe: Recipe, settings: Mapping[str, object]) -> Recipe:
    """Change settings by their dotted names, such as `training.epochs`."""
    document = msgspec.to_builtins(recipe)
    for name, value in settings.items():
        section, _, key = name.rpartition(".")
        table = document.get(section) if section else document
        if not isinstance(table, dict):
            raise TrainingRefused(f"A recipe has no setting {name!r}. Write it as SECTION.KEY, like training.epochs.")
        table[key] = value
    return _checked(document)


def parse_setting(assignment: str) -> tuple[str, object]:
    """Read `training.epochs=3`. A value that is not TOML is a string, so paths need no quotes."""
    name, equals, value = assignment.partition("=")
    if not equals:
        raise TrainingRefused(f"{assignment!r} gives no value. Write it like training.epochs=3.")
    try:
        return name.strip(), tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        return name.strip(), value


def _checked(document: dict[str, Any]) -> Recipe:
    try:
        return msgspec.convert(document, Recipe)
    except msgspec.ValidationError as error:
        raise TrainingRefused(f"The recipe cannot be used: {error}. docs/training.md lists the settings.") from None
