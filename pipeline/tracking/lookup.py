"""Fetches past runs and models from the store."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from mlflow.artifacts import download_artifacts
from mlflow.exceptions import MlflowException

from pipeline.portable.errors import ConfigError, ModelError
from pipeline.tracking.store import connect, talking_to
from pipeline.tracking.tracker import KEY


def download_model(run: str, uri: str, folder: Path) -> Path:
    """`run` is a run's id, `runs:/ID/model`, `models:/NAME/VERSION` or `models:/NAME@ALIAS`."""
    client = connect(uri)
    with talking_to(uri):
        try:
            if alias := re.fullmatch(r"models:/(.+)@([^/]+)", run):
                run_id = client.get_model_version_by_alias(*alias.groups()).run_id
            elif latest := re.fullmatch(r"models:/(.+)/latest", run):
                versions = client.get_registered_model(latest[1]).latest_versions
                run_id = max(versions, key=lambda version: int(version.version)).run_id
            elif numbered := re.fullmatch(r"models:/(.+)/(\d+)", run):
                run_id = client.get_model_version(*numbered.groups()).run_id
            elif plain := re.fullmatch(r"(?:runs:/)?(\w+)(?:/model/?)?", run):
                run_id = plain[1]
            else:
                raise ModelError(f"run={run} is not models:/NAME/VERSION or models:/NAME@ALIAS.")
            status = client.get_run(str(run_id)).info.status
            if not client.list_artifacts(str(run_id), "model"):
                raise ModelError(f"run={run} is {status} and holds no model.")
            return Path(client.download_artifacts(str(run_id), "model", str(folder)))
        except MlflowException as error:
            if error.error_code in ("RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE"):
                raise ModelError(f"Cannot find run={run}: {error.message}") from None
            raise


def download_finished(
    uri: str, experiment: str | None, files: Sequence[str], folder: Path
) -> Iterator[tuple[str, Path | None]]:
    """Each finished run's id, newest first, and a folder with its files, unless they are gone."""
    client = connect(uri)
    with talking_to(uri):
        names = [each.name for each in client.search_experiments() if each.name != "Default"]
        chosen = experiment or (names[0] if len(names) == 1 else None)
        found = client.get_experiment_by_name(chosen) if chosen else None
        if found is None or found.lifecycle_stage != "active":
            problem = (
                f"There is no experiment {experiment!r}" if experiment else "Name an experiment"
            )
            raise ConfigError(f"{problem}. Set tracking.experiment to one of: {', '.join(names)}.")
        query = f"attributes.status = 'FINISHED' and tags.`{KEY}` != ''"
        page = client.search_runs([found.experiment_id], query)
        runs = list(page)
        while page.token:
            page = client.search_runs([found.experiment_id], query, page_token=page.token)
            runs += page
    for run in runs:
        own: Path | None = folder / run.info.run_id
        with talking_to(uri):
            try:
                for name in files:
                    source = f"{run.info.artifact_uri}/{name}"
                    download_artifacts(source, dst_path=str(own), tracking_uri=client.tracking_uri)
            except (MlflowException, OSError):
                own = None
        yield run.info.run_id, own
