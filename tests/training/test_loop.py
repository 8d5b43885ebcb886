import numpy as np
import pytest
from msgspec.structs import replace

from moodline.errors import TrainingRefused
from moodline.training.corpora import load_splits


@pytest.fixture
def fit(extra, posts):
    from moodline.training import bases, loop, rows

    def fit(recipe, folder, hardware=extra):
        base = bases.load_base(recipe, ())
        train, val, _ = rows.prepare_rows(recipe, base, load_splits(posts, recipe.data, 0), folder, hardware)
        return loop.fit(recipe, base, train, val, hardware, folder)

    return fit


@pytest.fixture
def steps(extra, monkeypatch):
    """Counts steps, saves after each, and interrupts training before step `steps.limit`."""
    from moodline.training.trainer import Trainer

    class Steps:
        taken, limit = 0, None

    def counted(trainer, batch, learn=Trainer.learn):
        if Steps.taken == Steps.limit:
            Steps.limit = None
            raise KeyboardInterrupt
        Steps.taken += 1
        return learn(trainer, batch)

    monkeypatch.setattr(Trainer, "learn", counted)
    monkeypatch.setattr("moodline.training.loop.SECONDS_BETWEEN_CHECKPOINTS", 0)
    return Steps


def test_an_interrupted_run_resumes_to_the_very_same_weights(fit, tiny_recipe, steps, tmp_path):
    recipe = tiny_recipe(
        "cnn", training__epochs=2, training__token_dropout=0.1, model__dropout=0.1, training__keep_epochs=True
    )
    whole = fit(recipe, tmp_path / "whole")
    total, steps.taken, steps.limit = steps.taken, 0, steps.taken - 4
    with pytest.raises(KeyboardInterrupt):
        fit(recipe, tmp_path / "broken")
    resumed = fit(recipe, tmp_path / "broken")
    assert steps.taken == total
    assert resumed.progress.epochs == whole.progress.epochs
    np.testing.assert_equal(resumed.weights, whole.weights)
    with pytest.raises(TrainingRefused, match="other settings or data"):
        fit(tiny_recipe("cnn", training__epochs=3), tmp_path / "broken")


def test_kept_epochs_can_be_averaged(fit, tiny_recipe, tmp_path):
    from safetensors.numpy import load_file

    fitted = fit(
        tiny_recipe("cnn", training__epochs=2, training__keep_epochs=True, export__average_epochs=True), tmp_path
    )
    first, second = (load_file(path)["filters2.kernel"] for path in tmp_path.glob("epoch-*"))
    np.testing.assert_allclose(fitted.weights["filters2.kernel"], (first + second) / 2, atol=1e-7)


def test_the_last_epoch_can_be_moved_back_toward_the_base(fit, tiny_recipe, tmp_path):
    from safetensors.numpy import load_file

    from moodline.training.bases import load_base

    recipe = tiny_recipe("cnn", training__epochs=2, training__keep_epochs=True, export__base_share=0.25)
    fitted, words = fit(recipe, tmp_path), "words.embeddings"
    base, last = load_base(recipe, ()).weights, load_file(tmp_path / "epoch-2.safetensors")
    assert np.abs(last[words] - base[words]).max() > 1e-4
    np.testing.assert_allclose(fitted.weights[words], 0.25 * base[words] + 0.75 * last[words], atol=1e-6)
    np.testing.assert_array_equal(fitted.weights["filters2.kernel"], last["filters2.kernel"])
    assert not np.allclose(fitted.val_logits, last["val_logits"], atol=1e-5)


def test_two_replicas_with_fixed_shapes_learn_what_one_device_learns(fit, extra, tiny_recipe, tmp_path):
    import tensorflow as tf

    recipe = tiny_recipe(training__epochs=1, training__batch_size=15, text__max_tokens=16, model__reads_mentions=True)
    spread = replace(extra, strategy=tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"]), fixed_shapes=True)
    one, two = fit(recipe, tmp_path / "one"), fit(recipe, tmp_path / "two", spread)
    np.testing.assert_allclose(two.val_logits, one.val_logits, atol=2e-3)


@pytest.mark.parametrize("policy", ["mixed_float16", "mixed_bfloat16"])
def test_the_accelerators_mixed_precision_learns_and_keeps_float32_weights(fit, extra, tiny_recipe, tmp_path, policy):
    fitted = fit(tiny_recipe(model__layers=1, model__reads_mentions=True), tmp_path, replace(extra, policy=policy))
    assert fitted.progress.epochs[-1].val_accuracy > 0.75
    assert {values.dtype.name for values in fitted.weights.values()} == {"float32"}


def test_training_stops_early_when_val_stops_improving_and_frozen_parts_stay(fit, tiny_recipe, tmp_path):
    from moodline.training.bases import load_base

    frozen = {"model__frozen_layers": 2, "model__train_embeddings": False}
    recipe = tiny_recipe(training__epochs=60, training__patience=1, training__warmup=0, **frozen)
    fitted = fit(recipe, tmp_path)
    assert fitted.progress.best_epoch == len(fitted.progress.epochs) - 1 < 59
    assert [path.stem for path in tmp_path.glob("epoch-*")] == [f"epoch-{fitted.progress.best_epoch}"]
    for name, values in load_base(recipe, ()).weights.items():
        np.testing.assert_array_equal(fitted.weights[name], values)


def test_the_rate_rises_through_the_warm_up_and_then_falls(extra):
    from moodline.training.trainer import WarmUpThenDecay

    rates = [float(WarmUpThenDecay(peak=1.0, warmup=0.2, total_steps=10)(step)) for step in range(10)]
    assert rates == pytest.approx([0.5, 1, *(left / 9 for left in range(8, 0, -1))])


def test_a_search_resumes_its_interrupted_trial_and_counts_earlier_ones(extra, posts, tiny_recipe, steps, tmp_path):
    from moodline.training.tuning import tune

    search = {"training.learning_rate": {"low": 1e-3, "high": 1e-1, "log": True}, "model.filters": [4, 8]}
    recipe = tiny_recipe("cnn", training__epochs=1, training__batch_size=52, search=search)
    splits = load_splits(posts, recipe.data, 0)
    steps_per_trial = -(-len(splits.train) // 52)
    steps.limit = steps_per_trial + 2
    with pytest.raises(KeyboardInterrupt):
        tune(recipe, splits, tmp_path, extra, trials=2)
    best = tune(recipe, splits, tmp_path, extra, trials=2)
    assert (best.trials, set(best.settings), steps.taken) == (2, set(search), 2 * steps_per_trial)


def test_a_diverging_trial_scores_nothing_and_the_search_goes_on(extra, posts, tiny_recipe, tmp_path, monkeypatch):
    from moodline.training.tuning import tune

    monkeypatch.setattr("moodline.training.trainer.Trainer.learn", lambda *_: (float("nan"), 0))
    recipe = tiny_recipe("cnn", search={"model.filters": [4, 8]})
    best = tune(recipe, load_splits(posts, recipe.data, 0), tmp_path, extra, trials=2)
    assert (best.trials, best.val_metric) == (2, 0)
