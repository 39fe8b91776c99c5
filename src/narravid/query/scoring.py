"""How well a run of feature rows shows a query."""

import numpy as np

from narravid.vectors import POOLING_TEMPERATURE, Vectors, softmax, unit


def picture_scores(rows: Vectors, queries: Vectors) -> Vectors:
    """The cosine of each (queries, width) unit vector with the rows, pooled with it in mind.

    Rows that fit a query weigh more, so a brief event is not averaged away.
    """
    weights = softmax(queries @ rows.T / POOLING_TEMPERATURE)  # (queries, rows)
    return np.asarray((unit(weights @ rows) * queries).sum(axis=-1))
