"""How well a run of feature rows shows a query."""

import numpy as np

from narravid.vectors import POOLING_TEMPERATURE, Vectors, softmax


def picture_scores(rows: Vectors, queries: Vectors) -> Vectors:
    """The cosine of each (queries, width) unit vector with the rows, pooled with it in mind.

    Rows that fit a query weigh more, so a brief event is not averaged away.
    """
    fits = rows @ queries.T  # (rows, queries)
    weights = softmax(fits / POOLING_TEMPERATURE, axis=0)
    # For many queries, the pooled lengths are found far sooner in the few rows' own subspace.
    columns = np.linalg.qr(rows.T, mode="r") if len(rows) < len(queries) else rows.T
    lengths = np.linalg.norm(columns @ weights, axis=0)
    return np.asarray((weights * fits).sum(axis=0) / np.maximum(lengths, 1e-12))
