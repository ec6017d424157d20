"""The life cycle of runs in the store. None is left RUNNING."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from types import TracebackType

from mlflow.entities import Run
from mlflow.exceptions import MlflowException

from pipeline.config.schema import Config
from pipeline.config.validate import Settings, as_settings, flatten
from pipeline.job import Job
from pipeline.portable.errors import TrackingError
from pipeline.result import Result
from pipeline.tracking.entities import as_metrics, as_params, run_points
from pipeline.tracking.owner import is_gone, new_owner
from pipeline.tracking.store import connect, sqlite_path, talking_to
from pipeline.version import VERSION

KEY, _OWNER, _SWEEP = "pipeline.key", "pipeline.owner", "pipeline.sweep"
_PARENT = "mlflow.parentRunId"
_NAME_LENGTH = 240


class Tracker:
    """If the store goes away midway, later calls do nothing and `require_complete` reports it."""

    def __init__(self, uri: str) -> None:
        self._uri = uri
        self._client = connect(uri, create=True)
        self._owner = new_owner()
        self._experiments: dict[str, str] = {}
        self._parents: dict[str, str] = {}
        self._lost: TrackingError | None = None

    def __enter__(self) -> "Tracker":
        return self

    def __exit__(
        self, kind: type[BaseException] | None, _: BaseException | None, __: TracebackType | None
    ) -> None:
        if kind is None:
            return
        # Found by their tag, as an interrupt may come before we know a new run's id.
        with suppress(TrackingError), talking_to(self._uri, patient=False):
            for run in self._running(list(self._experiments.values())):
                if run.data.tags.get(_OWNER) == self._owner:
                    status = "FAILED" if issubclass(kind, Exception) else "KILLED"
                    self._client.set_terminated(run.info.run_id, status)

    def prepare(self, experiment: str) -> None:
        """Make sure that the experiment takes runs, and close those that dead processes left."""
        if experiment in self._experiments:
            return
        with talking_to(self._uri):
            self._experiments[experiment] = self._experiment_id(experiment)
            for run in self._running([self._experiments[experiment]]):
                if _OWNER in run.data.tags and is_gone(run.data.tags[_OWNER]):
                    self._client.set_terminated(run.info.run_id, "KILLED")

    def start(self, job: Job) -> str | None:
        tags = {
            KEY: job.key,
            "pipeline.data_hash": job.source.digest,
            "pipeline.overrides": json.dumps(job.overrides, ensure_ascii=False)[:5000],
        }
        if job.experiment in self._parents:
            tags[_PARENT] = self._parents[job.experiment]
        with self._unless_lost() as usable:
            if usable:
                run_id = self._create_run(job.experiment, job.name, tags)
                self._client.log_batch(run_id, params=as_params(_known_at_start(job.config)))
                return run_id
        return None

    def finish(self, run_id: str | None, job: Job, result: Result, files: Sequence[Path]) -> None:
        logged = _known_at_start(job.config)
        decided = {k: v for k, v in flatten(result.summary.config).items() if k not in logged}
        with self._unless_lost() as usable:
            if usable and run_id:
                self._client.log_batch(run_id, as_metrics(run_points(result)), as_params(decided))
                self._upload(run_id, files)
                self._client.set_terminated(run_id, "FINISHED")

    def fail(self, run_id: str | None, reason: str) -> None:
        with self._unless_lost() as usable:
            if usable and run_id:
                self._client.set_tag(run_id, "pipeline.error", reason[-5000:])
                self._client.set_terminated(run_id, "FAILED")

    def open_sweep(self, experiment: str, name: str, key: str, resume: bool) -> None:
        """Give the experiment's later runs a parent: the same sweep's earlier one, if any."""
        if experiment in self._parents:
            return
        self.prepare(experiment)
        with talking_to(self._uri):
            found = self._search(experiment, f"tags.`{_SWEEP}` = '{key}'") if resume else []
            if found and found[0].info.status != "RUNNING":
                parent = found[0].info.run_id
                self._client.set_tag(parent, _OWNER, self._owner)
                self._client.update_run(parent, status="RUNNING")
            else:
                parent = self._create_run(experiment, name, {_SWEEP: key})
        self._parents[experiment] = parent

    def close_sweep(self, scores: dict[str, float | None], files: Sequence[Path], ok: bool) -> None:
        with self._unless_lost() as usable:
            for parent in self._parents.values() if usable else ():
                self._client.log_batch(parent, as_metrics((*item, 0) for item in scores.items()))
                self._upload(parent, files)
                self._client.set_terminated(parent, "FINISHED" if ok else "FAILED")

    def find_finished(self, job: Job) -> str | None:
        query = f"tags.`{KEY}` = '{job.key}' and attributes.status = 'FINISHED'"
        with self._unless_lost() as usable:
            if usable and (found := self._search(job.experiment, query)):
                return str(found[0].info.run_id)
        return None

    def adopt(self, run_id: str, job: Job, default_name: str) -> None:
        """Make a reused run a child of this sweep, unless it belongs to an earlier one."""
        with self._unless_lost() as usable:
            if usable and _PARENT not in (run := self._client.get_run(run_id)).data.tags:
                self._client.set_tag(run_id, _PARENT, self._parents[job.experiment])
                if run.info.run_name == default_name:  # a name that the user gave stays
                    self._client.update_run(run_id, name=job.name[:_NAME_LENGTH])

    def download(self, run_id: str, folder: Path) -> None:
        with talking_to(self._uri):
            self._client.download_artifacts(run_id, "", str(folder))

    def register(self, name: str | None, run_id: str | None) -> str:
        """Add a run's model to the registry, and return its URI. Without a name, do nothing."""
        if name is None or run_id is None:
            return ""
        with talking_to(self._uri):
            with _already_existing_is_fine():
                self._client.create_registered_model(name)
            source = f"{self._client.get_run(run_id).info.artifact_uri}/model"
            return (
                f"models:/{name}/{self._client.create_model_version(name, source, run_id).version}"
            )

    def require_complete(self, folder: Path) -> None:
        if self._lost:
            raise TrackingError(f"{self._lost}\nThe results and models are safe in {folder}")

    @contextmanager
    def _unless_lost(self) -> Iterator[bool]:
        try:
            with talking_to(self._uri):
                yield self._lost is None
        except TrackingError as error:
            self._lost = error

    def _experiment_id(self, name: str) -> str:
        if self._client.get_experiment_by_name(name) is None:
            # Beside the store, and not in whichever folder the first run started in.
            store = sqlite_path(self._uri)
            location = (store.parent / "mlruns").as_uri() if store else None
            with _already_existing_is_fine():
                self._client.create_experiment(name, location)
        experiment = self._client.get_experiment_by_name(name)
        assert experiment
        if experiment.lifecycle_stage != "active":
            raise TrackingError(
                f"The MLflow experiment {name!r} was deleted. Set tracking.experiment to another "
                f"name, or run: mlflow experiments restore -x {experiment.experiment_id}"
            )
        return str(experiment.experiment_id)

    def _create_run(self, experiment: str, name: str, tags: dict[str, str]) -> str:
        tags = {**tags, _OWNER: self._owner, "pipeline.version": VERSION}
        name = name[:_NAME_LENGTH]
        run = self._client.create_run(self._experiments[experiment], tags=tags, run_name=name)
        return str(run.info.run_id)

    def _search(self, experiment: str, query: str) -> list[Run]:
        return list(self._client.search_runs([self._experiments[experiment]], query, max_results=1))

    def _running(self, experiment_ids: list[str]) -> list[Run]:
        return list(self._client.search_runs(experiment_ids, "attributes.status = 'RUNNING'"))

    def _upload(self, run_id: str, files: Sequence[Path]) -> None:
        for path in files:
            if path.is_dir():
                self._client.log_artifacts(run_id, str(path), path.name)
            else:
                self._client.log_artifact(run_id, str(path))


def _known_at_start(config: Config) -> Settings:
    """Parameters cannot be changed, so those that the table decides are logged at the end."""
    settings = {k: v for k, v in as_settings(config).items() if k not in Config.BOOKKEEPING}
    later = {*config.undecided, "evaluation.column"}
    return {key: value for key, value in flatten(settings).items() if key not in later}


@contextmanager
def _already_existing_is_fine() -> Iterator[None]:
    try:
        yield
    except MlflowException as error:
        if error.error_code != "RESOURCE_ALREADY_EXISTS":
            raise
