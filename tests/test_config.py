import re

import pytest
from support import ROOT, make_config

from pipeline.config.compose import CONF, compose, to_settings
from pipeline.config.quoting import requote, spell
from pipeline.config.validate import flatten
from pipeline.portable.errors import ConfigError


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("model.unitz=1", "model.unitz is not a config key. Did you mean model.units?"),
        ("+model.unitz=1", "Did you mean model.units?"),
        ("+extra=1", "extra is not a config key"),
        ("model=huge", "model=huge is not a choice. Use one of: auto, deep"),
        ("trainer.epochs=many", "trainer.epochs='many' is not valid"),
        ("trainer.epochs=1.5", "trainer.epochs=1.5"),
        ("trainer.epochs=true", "trainer.epochs=True"),
        ("trainer.optimizer=adom", "'adam', 'adamw', 'rmsprop' or 'sgd'"),
        ("trainer.learning_rate=nan", "trainer.learning_rate=nan"),
        ("trainer.batch_size=8,16", "Add --multirun"),
        ("model.dropout=1", "less than 1"),
        ("model.units=[10,0]", "model.units=0"),
        ("evaluation.metric=auc", "roc_auc"),
        ("evaluation=group", "evaluation.column"),
        ("evaluation=test", "dataset.test_path"),
        ("evaluation.column=day", "evaluation=group or evaluation=time"),
        ("~trainer.epochs", "trainer.epochs is missing"),
        ("model.activation=a(b", "write: \"model.activation='a(b'\""),
    ],
)
def test_mistakes_name_the_key(override, message):
    with pytest.raises(ConfigError, match=re.escape(message)):
        make_config(override)


NUMERIC_KEYS = [
    "seed", "model.units", "model.dropout", "model.l2", "model.embedding", "model.ensemble",
    "trainer.learning_rate", "trainer.epochs", "trainer.batch_size", "trainer.weight_decay",
    "trainer.patience", "trainer.validation_size", "evaluation.folds", "evaluation.repeats",
    "evaluation.test_size", "evaluation.threshold", "search.trials", "model.spikes",
]  # fmt: skip


@pytest.mark.parametrize("key", NUMERIC_KEYS)
def test_no_numeric_key_takes_a_negative_value(key):
    with pytest.raises(ConfigError, match=f"^{key}=-1"):
        make_config(f"{key}=-1")


@pytest.mark.parametrize(
    "text",
    ["a b", "Body Mass (g)", "a,b", "x=y", "50%", "température", "subject#", "~/t.csv", "010", "no",
     "1e3", "true", "it's", 'say "hi"', "${x}", "C:\\data\\", "[a]", "数据"],
)  # fmt: skip
def test_text_is_taken_as_typed(text):
    config = make_config(f"dataset.target={text}", spell("dataset.path", text))
    assert (config.dataset.target, config.dataset.path) == (text, text)


def test_lists_of_names_are_taken_as_typed():
    config = make_config("dataset.drop=[Mass (g), 010,'a,b']", "dataset.keep=subject#")
    assert config.dataset.drop == ["Mass (g)", "010", "a,b"]
    assert config.dataset.keep == ["subject#"]
    assert make_config("dataset.missing={age:[-1]}").dataset.missing == {"age": ["-1"]}


def test_commas_separate_values_in_a_sweep():
    assert requote("dataset.target=a b,c", sweeping=True) == "dataset.target='a b',c"
    assert requote("dataset.drop=[a,b],[]", sweeping=True) == "dataset.drop=[a,b],[]"


def test_a_file_gets_the_auto_choices_and_explicit_ones_win():
    auto = make_config("dataset=file")
    assert {"model.units", "trainer.epochs", "evaluation.method"} <= auto.undecided
    assert auto.evaluation.baselines
    chosen = make_config("dataset=file", "model=wide", "evaluation=holdout")
    assert chosen.undecided == {"evaluation.metric"}
    assert (chosen.trainer.optimizer, chosen.dataset.scale) == ("adam", "standard")
    mixed = make_config("model=auto", "trainer=rmsprop", "dataset.scale=power")
    assert (mixed.trainer.optimizer, mixed.dataset.scale) == ("rmsprop", "power")


@pytest.mark.parametrize("name", [path.stem for path in sorted(CONF.glob("experiment/*.yaml"))])
def test_an_explicit_model_wins_over_a_recipe(name):
    assert make_config(f"experiment={name}", "model=deep").model.units == [10, 8]


def test_the_reference_lists_every_key_and_choice():
    reference = (ROOT / "docs/config.md").read_text()
    keys = flatten(to_settings(compose(["model=auto"])))
    groups = ("dataset", "model", "trainer", "evaluation", "experiment", "search")
    choices = [path.stem for group in groups for path in CONF.glob(f"{group}/*.yaml")]
    assert [name for name in [*keys, *choices] if f"`{name}`" not in reference] == []
