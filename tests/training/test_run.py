import numpy as np
import pytest
from msgspec.structs import replace

from moodline.errors import TrainingRefused
from moodline.model import Scorer
from moodline.model.bundle import GRAPH, open_bundle
from moodline.training.corpora import load_splits
from moodline.training.labelled import Example
from moodline.training.recipe import Data, Distillation


@pytest.fixture(scope="module")
def trained(extra, posts, tiny_recipe, tmp_path_factory):
    from moodline.training.bases import load_base
    from moodline.training.run import train

    runs = {}
    for architecture in ("encoder", "cnn"):
        recipe, out = tiny_recipe(architecture), tmp_path_factory.mktemp(architecture)
        splits = load_splits(posts, recipe.data, 0)
        splits.val.append(Example("great <script>alert(1)</script>", "negative"))
        runs[architecture] = out, train(recipe, load_base(recipe, ()), splits, out, extra)
    return runs


@pytest.mark.parametrize("architecture", ["encoder", "cnn"])
def test_a_tiny_model_trains_exports_and_serves(trained, architecture):
    out, outcome = trained[architecture]
    scorer = Scorer(out)
    texts = ["the food and the shop was great", "the food and the shop was awful", "the food and the shop was open"]
    assert [sentiment.label for sentiment in scorer.score(texts)] == ["positive", "negative", "neutral"]
    assert scorer.score(texts) == [scorer.score([text])[0] for text in texts]
    assert scorer.manifest.metrics["posts test"]["accuracy"] == outcome.tests[0].metrics.accuracy.value == 1


def test_a_run_writes_a_report_that_shows_mistakes_as_text_and_a_card_that_shows_none(trained):
    out, _ = trained["cnn"]
    report, card = (out / "report.html").read_text(), (out / "MODEL_CARD.md").read_text()
    for part in ("data:image/png", "Confusion matrix: posts test", "great &lt;script&gt;"):
        assert part in report
    assert "| posts test |" in card
    assert "script" not in card


def test_int8_kernels_cannot_saturate_a_processor_without_vnni(extra):
    import onnx

    graph = onnx.load(open_bundle().folder / GRAPH).graph
    multiplied = {node.input[1] for node in graph.node if node.op_type == "MatMulIntegerToFloat"}
    kernels = [onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer if tensor.name in multiplied]
    assert 2 * 255 * max(int(np.abs(kernel).max()) for kernel in kernels) < 2**15


def test_a_bundle_gives_back_the_weights_that_were_exported(trained):
    from safetensors.numpy import load_file

    from moodline.training.graph_builder import read_graph_weights

    out, _ = trained["encoder"]
    original, restored = load_file(next((out / "run").glob("epoch-*"))), read_graph_weights(out / GRAPH)
    assert set(original) - set(restored) == {"val_logits", "layer1.key.bias"}
    for name in set(restored) - {"head.output.kernel", "head.output.bias"}:
        np.testing.assert_allclose(restored[name], original[name], atol=0.03 * np.abs(original[name]).max())


@pytest.mark.parametrize(("broken", "complaint"), [("float_graph", "Please report"), ("int8_graph", "float32")])
def test_an_export_that_disagrees_with_keras_writes_no_bundle(trained, tmp_path, monkeypatch, broken, complaint):
    from moodline.training import export
    from moodline.training.graph_builder import read_graph_weights

    def skewed(shape, weights, *rest, build=getattr(export, broken)):  # noqa: B008
        return build(shape, weights | {"head.output.kernel": -weights["head.output.kernel"]}, *rest)

    bundle = open_bundle(trained["encoder"][0])
    weights, texts = read_graph_weights(bundle.folder / GRAPH), [np.array([2, 5, 10, 7, 16, 3])]
    monkeypatch.setattr(export, broken, skewed)
    with pytest.raises(TrainingRefused, match=complaint):
        export.export_bundle(tmp_path, bundle.manifest, bundle.tokenizer(), weights, texts, texts)
    assert not list(tmp_path.iterdir())


def test_an_ensemble_teaches_labelled_and_unlabelled_texts_but_no_held_out_one(
    extra, trained, posts, tiny_recipe, tmp_path
):
    from moodline.training.bases import load_base
    from moodline.training.rows import prepare_rows

    splits = load_splits(posts, Data(), 0)
    splits = replace(splits, labels=splits.labels[::-1])
    (tmp_path / "more.txt").write_text(f"it was superb\n{splits.test[0].text}!\n@nobody\n")
    teachers = tuple(str(out) for out, _ in trained.values())
    settings = Distillation(teachers=teachers, unlabelled=(str(tmp_path / "more.txt"),), weight=0.25)
    recipe = replace(tiny_recipe(), distillation=settings)
    rows, _, (added,) = prepare_rows(recipe, load_base(recipe, ()), splits, tmp_path, extra)

    def mean_view(text):
        views = [Scorer(teacher).score([text])[0].probabilities for teacher in teachers]
        return np.mean([[view[label] for label in splits.labels] for view in views], axis=0)

    first = splits.train[0]
    given = np.array([label == first.label for label in splits.labels])
    assert added.rows == len(rows.tokens) - len(splits.train) == 1
    assert rows.targets[-1, 0] == pytest.approx(mean_view("it was superb"), abs=1e-3)
    assert rows.targets[0, 0] == pytest.approx(0.75 * given + 0.25 * mean_view(first.text), abs=1e-3)
    with pytest.raises(TrainingRefused, match="same labels"):
        prepare_rows(recipe, load_base(recipe, ()), replace(splits, labels=("sad", "happy")), tmp_path, extra)


def test_a_second_stage_learns_from_variations_and_keeps_the_credits(extra, trained, posts, tiny_recipe, tmp_path):
    from moodline.training.bases import load_base
    from moodline.training.run import train

    base, splits = trained["encoder"][0], load_splits(posts, Data(), 0)
    for count in (7, 4):
        settings = {"distillation__teachers": [str(trained["cnn"][0])], "distillation__variations": count}
        recipe = tiny_recipe(model__base=str(base), training__epochs=1, **settings)
        train(recipe, load_base(recipe, splits.labels), splits, base := tmp_path / str(count), extra)
    sources = [(each.name, each.rows) for each in open_bundle(base).manifest.training_data]
    assert sources == [("posts", len(splits.train)), ("unlabelled texts", 7), ("unlabelled texts", 4)]


@pytest.mark.parametrize("settings", [Distillation(variations=5), Distillation(unlabelled=("more.txt",))])
def test_texts_with_no_label_and_no_teacher_are_refused(extra, posts, settings):
    from moodline.training.distillation import unlabelled_texts

    with pytest.raises(TrainingRefused, match="need a teacher"):
        unlabelled_texts(settings, load_splits(posts, Data(), 0), {})


def test_a_teacher_is_never_asked_about_a_text_twice(trained, tmp_path, monkeypatch):
    from moodline.training.distillation import opinions

    teachers, labels, asked = [str(trained["cnn"][0])], ("positive", "neutral", "negative"), []
    first = opinions(teachers, ["great", "awful"], labels, tmp_path, threads=1)
    score = Scorer.score
    monkeypatch.setattr(Scorer, "score", lambda self, texts: asked.extend(texts) or score(self, texts))
    second = opinions(teachers, ["open", "awful", "open", "great"], labels, tmp_path, threads=1)
    assert asked == ["open"]
    assert second[[3, 1]].tolist() == first.tolist()


def test_a_limit_on_unlabelled_texts_keeps_those_that_bring_new_words(extra, posts, tmp_path):
    from moodline.training.distillation import unlabelled_texts

    (tmp_path / "more.txt").write_text("good tea\ntea good\nzzz qqq\nbad tea\n")
    settings = Distillation(teachers=("any",), unlabelled=(str(tmp_path / "more.txt"),), unlabelled_rows=2)
    vocabulary = {"good": 0, "bad": 1, "tea": 2}
    assert unlabelled_texts(settings, load_splits(posts, Data(), 0), vocabulary) == ["good tea", "bad tea"]


def test_calibration_softens_an_overconfident_model(extra):
    from moodline.training.calibration import calibrated

    logits = np.log(np.tile(np.float32([0.8, 0.2]), (10, 1))) * 2
    targets = np.eye(2, dtype=np.float32)[[0] * 8 + [1] * 2]
    weights = calibrated({"head.output.kernel": np.ones(1), "head.output.bias": np.ones(1)}, logits, targets)
    assert weights["head.output.kernel"] == pytest.approx(0.5, abs=0.02)


def test_offsets_give_each_label_its_share_of_val():
    from moodline.training.calibration import calibrated

    targets = np.eye(2, dtype=np.float32)[[0] * 750 + [1] * 250]
    head = {"head.output.kernel": np.ones(1), "head.output.bias": np.zeros(2)}
    first, second = calibrated(head, np.zeros((1000, 2)), targets, fit_offsets=True)["head.output.bias"]
    assert np.exp(first - second) == pytest.approx(3, abs=0.05)


def test_calibration_prefers_corpora_with_every_label_and_then_those_without_targets():
    from moodline.training.calibration import calibration_rows

    val = [Example("", label, source) for source, labels in (("reviews", "+-"), ("tweets", "+-0")) for label in labels]
    assert calibration_rows(val) == [2, 3, 4]
    targeted = [Example("", label, "aspects", "Acme") for label in "+-0"]
    assert calibration_rows([*val, *targeted]) == [2, 3, 4]
    assert calibration_rows([*val[:2], *targeted]) == [2, 3, 4]


def test_a_run_that_would_ruin_its_base_or_skip_its_texts_is_refused(extra, trained, posts, tiny_recipe, tmp_path):
    from moodline.training.bases import load_base
    from moodline.training.run import train

    out, _ = trained["cnn"]
    recipe = tiny_recipe(model__base=str(out))
    splits = load_splits(posts, recipe.data, 0)
    base = load_base(recipe, splits.labels)
    with pytest.raises(TrainingRefused, match="holds the model to start from"):
        train(recipe, base, splits, out, extra)
    russian = replace(splits, train=[Example("Это ужасно", "negative")])
    with pytest.raises(TrainingRefused, match="not in the language 'en'"):
        train(replace(recipe, text=replace(recipe.text, language="en")), base, russian, tmp_path, extra)


def test_a_change_smaller_than_an_int8_step_survives_a_second_export():
    from moodline.training.quantization import KERNEL_LIMIT, Span, input_scaling, quantize

    random = np.random.default_rng(0)
    sizes = random.uniform(1, 3, 256).astype(np.float32)

    def exported(kernel, sizes):
        balance = input_scaling(Span(-sizes, sizes)).balance[:, None]
        integers, scale = quantize(kernel / balance, KERNEL_LIMIT, axis=0)
        return integers * scale * balance

    old = exported(random.normal(0, 0.05, (256, 256)), sizes)
    assert (exported(old + 2e-4, sizes * np.float32(1.001)) - old).mean() == pytest.approx(2e-4, rel=0.2)
