"""`pipeline.fit`: what `python -m pipeline` does, from Python."""

import atexit
import dataclasses
import re
import threading
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from pipeline.config.compose import compose, config_dir_flags, to_settings
from pipeline.config.quoting import spell
from pipeline.config.schema import Config
from pipeline.config.validate import parse_config
from pipeline.evaluate.held_out import HeldOut
from pipeline.job import Job, run_name, shareable
from pipeline.jobs.local import LocalRunner
from pipeline.jobs.session import run_one
from pipeline.load.source import locate
from pipeline.portable.errors import ConfigError
from pipeline.publishing import HELD_OUT
from pipeline.report.progress import progress_bar
from pipeline.report.run_text import run_text
from pipeline.result import Summary
from pipeline.scoring.loading import load_model

if TYPE_CHECKING:
    from pipeline.portable.model import Model

# The worker stays between calls, so that later ones neither import nor compile again.
_runner = LocalRunner()
_one_at_a_time = threading.Lock()
atexit.register(_runner.close)


@dataclasses.dataclass(frozen=True, repr=False)
class Run(Summary):
    """Every field of `result.json`, as an attribute or by key, and the run's files."""

    folder: Path
    tracking_uri: str
    # The model's `models:/` URI, if `tracking.register` was set.
    registered: str

    @cached_property
    def model(self) -> "Model":
        return load_model(self.folder)

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """The held-out predictions."""
        from pipeline.outputs import predictions_frame

        return predictions_frame(HeldOut.read(self.folder / HELD_OUT), self.classes or [])

    def predict(self, frame: pd.DataFrame) -> pd.DataFrame:
        return self.model.predict(frame)

    def __getitem__(self, key: str) -> Any:
        return vars(self)[key]

    def __repr__(self) -> str:
        return run_text(self, self.folder, self.tracking_uri, self.registered)


def fit(
    *overrides: str,
    data: pd.DataFrame | str | Path | None = None,
    target: str | int | None = None,
    config_dir: str | Path | None = None,
) -> Run:
    """Cross-validate, track and save one configuration.

    `overrides` are the command's, such as "model=wide". `data` is a DataFrame, a path or a URL.
    """
    given = [part for override in overrides for part in _split(override)]
    if data is not None and not isinstance(data, pd.DataFrame | str | Path):
        raise ConfigError(f"data is {type(data).__name__}. Give a DataFrame, a path or a URL.")
    if data is not None and not any(item.startswith(("dataset=", "experiment=")) for item in given):
        given.insert(0, "dataset=file")
    if isinstance(data, str | Path):
        given.append(spell("dataset.path", str(data)))
    if target is not None:
        given.append(spell("dataset.target", str(target)))

    composed = compose(given, Path(config_dir) if config_dir else None)
    config = parse_config(to_settings(composed))
    if config.search.sampler:
        raise ConfigError("A search is a sweep. Run it with: python -m pipeline --multirun ...")
    source = locate(config.dataset, data if isinstance(data, pd.DataFrame) else None)
    recorded = [*shareable(given), *config_dir_flags(composed.hydra.runtime)]
    folder = Path(composed.hydra.run.dir).absolute()
    job = Job(config, source, recorded, run_name(source, recorded), folder)
    with _one_at_a_time, progress_bar(1) as on_progress:
        try:
            summary, registered = run_one(job, _runner, on_progress)
        except BaseException:
            _runner.close()  # it may still be training
            raise
    return Run(
        **vars(summary), folder=folder, tracking_uri=config.tracking.uri, registered=registered
    )


def _split(text: str) -> list[str]:
    """One string may hold several overrides, but a value with spaces stays whole."""
    groups = "|".join([*Config.model_fields, "experiment", "hydra"])
    return re.split(rf"\s+(?=[+~]*(?:{groups})(?:[./][\w./]+)?=(?!=))", text.strip())
