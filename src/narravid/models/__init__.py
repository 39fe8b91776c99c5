"""Pretrained models: finding, converting and running them on the best hardware at hand."""

import os

# These libraries report usage by default, and read the opt-out once, when they are imported.
os.environ.update(
    HF_HUB_DISABLE_TELEMETRY="1",
    NNCF_CI="1",
    OPENVINO_TELEMETRY_OPTOUT="1",
    ORT_DISABLE_TELEMETRY="1",
)
