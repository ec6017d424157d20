"""Chooses between the built-in network and the user's. TensorFlow starts here, and no sooner."""

from __future__ import annotations

import inspect
import pkgutil
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from pipeline.build.size import check_dense_size
from pipeline.config.schema import ModelConfig
from pipeline.portable.errors import ConfigError
from pipeline.preprocess.folds import Prepared
from pipeline.startup import start_tensorflow

if TYPE_CHECKING:
    from pipeline.build.network import Network


def build(config: ModelConfig, data: Prepared) -> Network:
    numbers = len(data.layout.numbers)
    if config.target is None:
        check_dense_size(config, data.layout.width, numbers, data.outputs)
    start_for(config)
    from pipeline.build.custom import custom_network
    from pipeline.build.dense import dense_network

    if config.target is None:
        return dense_network(config, data.input_shape, numbers, data.outputs)
    return custom_network(
        _function(config), config, data.input_shape, data.outputs, data.table.task
    )


def start_for(config: ModelConfig) -> None:
    start_tensorflow(rewrite_graphs=config.target is not None)


def _function(config: ModelConfig) -> Callable[..., Any]:
    name = f"model._target_={config.target}"
    try:
        function: Callable[..., Any] = pkgutil.resolve_name(str(config.target))
    except (ImportError, AttributeError, ValueError) as error:
        raise ConfigError(
            f"{name} cannot be imported: {error}. Name a function in a module of the working "
            "folder or an installed package, such as my_module.build."
        ) from None
    try:
        inspect.signature(function).bind("input_shape", "outputs", **config.arguments)
    except TypeError as error:
        given = "".join(f", {key}=..." for key in config.arguments)
        raise ConfigError(
            f"{name} is called with (input_shape, outputs{given}): {error}."
        ) from None
    return function
