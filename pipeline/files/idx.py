"""IDX images and their labels, as MNIST is published."""

import math
import struct

import numpy as np

from pipeline.portable.errors import DataError

from .content import Content
from .limits import check_columns
from .locate import idx_labels

_DTYPES = {8: "u1", 9: "i1", 11: ">i2", 12: ">i4", 13: ">f4", 14: ">f8"}


def is_idx(head: bytes) -> bool:
    return len(head) >= 8 and head[:2] == b"\0\0" and head[2] in _DTYPES and 1 <= head[3] <= 4


def read_images(content: Content) -> tuple[np.ndarray, np.ndarray | None]:
    """The images, and their labels if a labels file lies beside them."""
    images = _array(content)
    if images.ndim == 1:
        raise DataError(f"{content.path.name} holds labels. Give the path of the images file.")
    check_columns(math.prod(images.shape[1:]))
    path = idx_labels(content.path)
    labels = _array(Content(path, content.limit)) if path else None
    if labels is not None and labels.shape != images.shape[:1]:
        raise DataError(
            f"{content.path.name} holds {len(images):,} images, "
            f"but its labels file holds {labels.size:,} labels."
        )
    return images, labels


def _array(content: Content) -> np.ndarray:
    head = content.head
    if is_idx(head) and len(head) >= (start := 4 + 4 * head[3]):
        shape = struct.unpack(f">{head[3]}I", head[4:start])
        dtype = np.dtype(_DTYPES[head[2]])
        data = bytearray()
        for block in content.blocks():
            data += block
        if len(data) - start == math.prod(shape) * dtype.itemsize > 0:
            values = np.frombuffer(data, dtype, offset=start).reshape(shape)
            return values.astype(dtype.newbyteorder("="), copy=False)
    raise DataError(f"{content.path.name} is not a whole IDX file. It may be cut off.")
