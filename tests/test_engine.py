"""The compiled loop against Keras's own `fit`, and what is built on the loop."""

from itertools import islice

import keras
import numpy as np
import pytest
from support import SMALL, make_frame, prepare, run_stages

from pipeline.build.building import build
from pipeline.build.dropout import CounterDropout, dropout_state
from pipeline.portable.errors import TrainingError
from pipeline.train import engine
from pipeline.train.batches import batch_shape, shuffled_rows
from pipeline.train.members import Member, plan_members
from pipeline.train.training import train
from pipeline.train.weighting import row_weights

LOSSES = {
    "binary": keras.losses.BinaryCrossentropy(from_logits=True),
    "multiclass": keras.losses.SparseCategoricalCrossentropy(from_logits=True),
    "regression": keras.losses.MeanSquaredError(),
}


def compare_with_keras(task, overrides, make_optimizer, sizes=(77, 58), loss=None):
    """Members of 10 and 8 steps an epoch, both with a short last batch, for 13 epochs."""
    config, data = prepare(
        make_frame(task), "model=deep", "evaluation=train", "trainer.epochs=13",
        "trainer.batch_size=8", *overrides,
    )  # fmt: skip
    fold, network = data.final, build(config.model, data)
    members = [Member(fold, seed, np.arange(size), np.arange(0)) for seed, size in enumerate(sizes)]
    fitted = train(network, data, members, config.trainer, lambda _: None).members[fold]

    inputs = fold.encoder.encode(data.table.values, np.arange(data.table.size))
    weights = row_weights(data.table, fold.split.train, config.trainer.class_weight)
    for member, ours in zip(members, fitted, strict=True):
        start = keras.Input(data.input_shape)
        model = keras.Model(start, network.stock(start))
        initial = network.initial(member.seed).trainable
        for variable, value in zip(model.trainable_variables, initial, strict=True):
            variable.assign(value)
        steps, batch = batch_shape(len(member.train), 8)
        orders = islice(shuffled_rows([member.train], [member.seed], steps, batch), 13)
        epochs = [order.ravel()[: len(member.train)] for order in orders]
        batches = [rows[at : at + 8] for rows in epochs for at in range(0, len(rows), 8)]
        model.compile(make_optimizer(len(batches)), loss or LOSSES[task], jit_compile=False)
        feed = ((inputs[rows], data.targets(fold)[rows], weights[rows]) for rows in batches)
        history = model.fit(feed, steps_per_epoch=len(batches), shuffle=False, verbose=0)

        assert len(batches) >= 100
        assert not np.allclose(ours.weights.trainable[0], initial[0], atol=1e-3)
        for mine, theirs in zip(ours.weights.trainable, model.trainable_variables, strict=True):
            np.testing.assert_allclose(mine, theirs.numpy(), atol=1e-4)
        assert ours.loss.mean() == pytest.approx(history.history["loss"][0], rel=1e-3)


@pytest.mark.parametrize("task", LOSSES)
@pytest.mark.parametrize("name", ["adam", "adamw", "rmsprop", "sgd"])
def test_weights_match_keras_fit(name, task):
    def optimizer(_):
        return keras.optimizers.get({"class_name": name, "config": {"learning_rate": 0.001}})

    compare_with_keras(task, [f"trainer.optimizer={name}"], optimizer)


def test_schedule_decay_penalty_and_class_weights_match_keras_fit():
    overrides = [
        "trainer.schedule=cosine", "trainer.weight_decay=0.3", "trainer.learning_rate=0.01",
        "model.l2=0.01", "trainer.class_weight=balanced",
    ]  # fmt: skip

    def optimizer(steps):
        schedule = keras.optimizers.schedules.CosineDecay(0.01, steps)
        return keras.optimizers.Adam(schedule, weight_decay=0.3)

    compare_with_keras("binary", overrides, optimizer)


def test_batch_norm_matches_keras_fit_on_whole_batches():
    overrides = ["model.batch_norm=true", "trainer.optimizer=sgd", "trainer.learning_rate=0.01"]
    compare_with_keras("regression", overrides, lambda _: keras.optimizers.SGD(0.01), (80, 64))


def test_the_auto_loss_for_mae_matches_keras_fit_on_absolute_errors():
    overrides = ["trainer.regression_loss=auto", "evaluation.metric=mae"]
    compare_with_keras("regression", overrides, lambda _: keras.optimizers.Adam(), loss="mae")


def test_a_lone_member_matches_keras_fit():
    compare_with_keras("binary", [], lambda _: keras.optimizers.Adam(), sizes=(77,))


def test_new_rates_seeds_and_epochs_need_no_new_program():
    run_stages(make_frame(), *SMALL, "trainer.epochs=2")
    before = len(engine._programs)
    changes = ["trainer.learning_rate=0.01", "model.dropout=0.3", "seed=5", "trainer.epochs=3"]
    run_stages(make_frame(), *SMALL, *changes)
    assert len(engine._programs) == before


def test_dropout_drops_its_rate_keeps_the_mean_and_changes_each_step():
    layer, ones = CounterDropout(), np.ones((200, 100), "float32")
    layer.build(ones.shape)
    layer.state.assign(dropout_state(0.4, np.random.default_rng(0)))
    first, second = (layer(ones, training=True).numpy() for _ in range(2))
    assert np.mean(first == 0) == pytest.approx(0.4, abs=0.01)
    assert first.mean() == pytest.approx(1, abs=0.02)
    assert np.mean((first == 0) & (second == 0)) == pytest.approx(0.16, abs=0.01)
    assert (layer(ones, training=False).numpy() == 1).all()


def test_early_stopping_restores_the_best_epoch_and_never_sees_held_out_rows():
    overrides = ["trainer.patience=3", "trainer.learning_rate=0.1", "evaluation.folds=3"]
    config, data = prepare(make_frame(), *SMALL, *overrides)
    members = plan_members(data, config)
    trained = train(build(config.model, data), data, members, config.trainer, lambda _: None)
    for fold, (fitted,) in trained.members.items():
        own = fitted.member
        assert sorted([*own.train, *own.watched]) == sorted(fold.split.train)
        assert len(fitted.loss) == fitted.watched_loss.argmin() + 1 + 3 < 100
        outputs = trained.predict(fold, fold.encoder.encode(data.table.values, own.watched))
        loss = -np.log(outputs[np.arange(len(outputs)), data.table.truth[own.watched]]).mean()
        assert loss == pytest.approx(fitted.watched_loss.min(), rel=1e-3)


def test_a_diverging_loss_fails_with_advice():
    with pytest.raises(TrainingError, match=r"NaN.*trainer\.learning_rate"):
        run_stages(make_frame("regression"), *SMALL, "trainer.learning_rate=1e30")


def test_the_seed_alone_decides_the_numbers():
    first, again, other = (
        run_stages(make_frame(), *SMALL, "trainer.epochs=2", "model.dropout=0.2", f"seed={seed}")
        for seed in (0, 0, 1)
    )
    assert (first.held_out.outputs == again.held_out.outputs).all()
    assert first.summary.scores != other.summary.scores


def test_a_fold_does_not_depend_on_its_place_in_the_stack():
    once, twice = (
        run_stages(make_frame(), *SMALL, "trainer.epochs=2", f"evaluation.repeats={count}")
        for count in (1, 2)
    )
    np.testing.assert_allclose(once.held_out.outputs, twice.held_out.outputs[:120], atol=1e-5)


def test_averaging_keeps_a_running_mean_of_each_epochs_weights():
    def first_layer(*overrides):
        config, data = prepare(make_frame(), *SMALL, "trainer.learning_rate=0.05", *overrides)
        members = plan_members(data, config)
        trained = train(build(config.model, data), data, members, config.trainer, lambda _: None)
        return trained.members[data.final][0].weights.trainable[0]

    each = [first_layer(f"trainer.epochs={count}") for count in (1, 2, 3)]
    averaged = first_layer("trainer.epochs=3", "trainer.averaging=1")
    assert np.abs(averaged - each[-1]).max() > 0.01
    np.testing.assert_allclose(averaged, np.mean(each, axis=0), atol=1e-6)
