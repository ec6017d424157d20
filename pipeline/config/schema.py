"""The type and range of every key. Defaults live in `conf/config.yaml`."""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field


def _as_text(value: Any) -> Any:
    """YAML reads a column named 14, or the label 1, as a number."""
    return str(value) if isinstance(value, int | float) else value


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | dict) else [value]


Text = Annotated[str, BeforeValidator(_as_text)]
Texts = Annotated[list[Text], BeforeValidator(_as_list)]
Name = Annotated[Text, Field(min_length=1, max_length=250)]
Share = Annotated[float, Field(gt=0, lt=1)]

Task = Literal["binary", "multiclass", "regression"]
Scale = Literal["none", "standard", "minmax", "robust", "power", "quantile", "rank"]
Method = Literal["kfold", "holdout", "group", "time", "test", "train"]
Activation = Literal[
    "relu", "tanh", "sigmoid", "elu", "selu", "gelu", "silu", "swish", "mish", "leaky_relu",
    "softplus", "linear",
]  # fmt: skip
Initializer = Literal[
    "he_normal", "he_uniform", "glorot_normal", "glorot_uniform", "lecun_normal", "lecun_uniform",
    "random_normal", "random_uniform", "orthogonal",
]  # fmt: skip


class Section(BaseModel):
    model_config = ConfigDict(
        frozen=True, strict=True, extra="forbid", allow_inf_nan=False, defer_build=True
    )


class LayoutConfig(Section):
    """How a file is laid out, where that cannot be told from the file."""

    header: bool | None
    separator: Text | None
    sheet: str | int | None


class DatasetConfig(LayoutConfig):
    name: Name | None
    path: Text | None
    test_path: Text | None
    target: Text | None
    task: Literal["auto", Task]
    positive: Text | None
    features: Texts | None
    keep: Texts
    drop: Texts
    categorical: Texts
    missing: Texts | dict[Text, Texts] | None
    query: str | None
    scale: Scale
    scale_target: bool
    decimal: Literal["point", "comma", ".", ","] | None
    date_format: str | None


class ModelConfig(Section):
    target: str | None = Field(alias="_target_")
    # Keys beyond ours, for the function that `_target_` names.
    arguments: dict[str, Any] = Field(default={}, exclude=True)
    units: Annotated[
        list[Annotated[int, Field(ge=1, le=16_384)]],
        Field(max_length=64),
        BeforeValidator(_as_list),
    ]
    dropout: float = Field(ge=0, lt=1)
    activation: Activation
    initializer: Initializer
    batch_norm: bool
    l2: float = Field(ge=0, le=1000)
    embedding: int = Field(ge=0, le=64)
    embedding_scale: float = Field(gt=0, le=100)
    spikes: int = Field(ge=0, le=1000)
    ensemble: int = Field(ge=1, le=64)
    input_scale: Scale | None = Field(default=None, exclude=True)


class TrainerConfig(Section):
    optimizer: Literal["adam", "adamw", "rmsprop", "sgd"]
    regression_loss: Literal["squared", "absolute"]
    learning_rate: float = Field(gt=0)
    beta_2: Share
    epochs: int = Field(ge=1, le=100_000)
    batch_size: int = Field(ge=1)
    schedule: Literal["constant", "cosine", "linear", "exponential", "warmup_cosine"]
    weight_decay: Annotated[float, Field(ge=0, le=1000)] | None
    patience: Annotated[int, Field(ge=1)] | None
    validation_size: float = Field(ge=0.01, le=0.5)
    averaging: float = Field(ge=0, le=1)
    class_weight: Literal["balanced"] | dict[Text, Annotated[float, Field(gt=0, le=1e6)]] | None
    tensorboard: bool


class EvaluationConfig(Section):
    method: Method
    folds: int = Field(ge=2, le=1000)
    repeats: int = Field(ge=1, le=100)
    shuffle: bool
    test_size: Share
    column: Text | None
    keep_copies_together: bool
    metric: str
    threshold: Share | Literal["auto"]
    refit: bool
    baselines: bool
    importance: bool


class SearchConfig(Section):
    sampler: Literal["tpe", "random"] | None
    trials: int = Field(ge=1, le=10_000)
    space: dict[str, Any] | None


class TrackingConfig(Section):
    uri: str = Field(min_length=1)
    experiment: Name | None
    register_as: Name | None = Field(alias="register")


class Config(Section):
    # Sections that do not change what is trained.
    BOOKKEEPING: ClassVar = ("reuse", "search", "tracking")

    seed: int = Field(ge=0, lt=2**32)
    reuse: bool
    dataset: DatasetConfig
    model: ModelConfig
    trainer: TrainerConfig
    evaluation: EvaluationConfig
    search: SearchConfig
    tracking: TrackingConfig
    # Keys given as `auto`. They hold stand-ins until the table is loaded.
    undecided: frozenset[str] = Field(default=frozenset(), exclude=True)


class PredictConfig(Section):
    run: Text | None
    input: Text | None
    output: Text | None
    dataset: LayoutConfig
    tracking: TrackingConfig


class ServeConfig(Section):
    run: Text | None
    port: int = Field(ge=1, le=65_535)
    tracking: TrackingConfig


class RankingConfig(Section):
    metric: str | None


class CompareConfig(Section):
    evaluation: RankingConfig
    tracking: TrackingConfig
