"""How well a run of feature rows shows a query."""

import numpy as np

from narravid.records import Halves
from narravid.vectors import Vectors, softmax, unit

_TEMPERATURE = 0.05


def picture_scores(rows: Halves, queries: Vectors) -> Vectors:
    """The cosine of each (queries, width) unit vector with the rows, pooled with it in mind.

    Rows that fit a query weigh more, so a brief event is not averaged away.
    """
    frames = rows.astype(np.float32)
    weights = softmax(queries @ frames.T / _TEMPERATURE)  # (queries, rows)
    return np.asarray((unit(weights @ frames) * queries).sum(axis=-1))
