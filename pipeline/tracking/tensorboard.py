"""Writes each fold's curves for TensorBoard, laid out as Keras's callback does."""

import time
from pathlib import Path

import numpy as np

from pipeline.result import Curves


def write_tensorboard(curves: Curves, folder: Path) -> None:
    # The event classes alone, as TensorBoard's writers import TensorFlow.
    from tensorboard.compat.proto.event_pb2 import Event
    from tensorboard.summary.writer.record_writer import RecordWriter

    now = time.time()
    for side, folds in (("train", curves.train), ("validation", curves.validation)):
        for fold, losses in enumerate(folds):
            path = folder / f"fold_{fold}" / side / "events.out.tfevents.pipeline"
            path.parent.mkdir(parents=True)
            events = [Event(wall_time=now, file_version="brain.Event:2")]
            for epoch in np.flatnonzero(np.isfinite(losses)):
                events.append(Event(wall_time=now, step=epoch + 1))
                events[-1].summary.value.add(tag="epoch_loss", simple_value=losses[epoch])
            with path.open("wb") as file:
                writer = RecordWriter(file)
                for event in events:
                    writer.write(event.SerializeToString())
