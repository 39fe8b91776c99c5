import json
import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

AWKWARD = Path(__file__).parent / "awkward" / "inputs"
AWKWARD_CASES = json.loads((AWKWARD.parent / "expected.json").read_text(encoding="utf-8"))


@pytest.fixture(scope="session")
def real_data():
    """The folder of third-party videos and text, which is not part of the project."""
    if "NARRAVID_TEST_DATA" not in os.environ:
        pytest.skip("set NARRAVID_TEST_DATA to a folder of real test data")
    return Path(os.environ["NARRAVID_TEST_DATA"]).resolve()
