"""What a runner says about its jobs. `job` is a job's place in the list that it was given."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from pipeline.result import Result


class Started(NamedTuple):
    job: int


class Advanced(NamedTuple):
    job: int
    share: float


class Finished(NamedTuple):
    job: int
    outcome: Result | Exception


Event = Started | Advanced | Finished
