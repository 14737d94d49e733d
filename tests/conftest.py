"""Settings that make every run of the tests the same."""

import os

# Set before NumPy loads, and inherited by the programs that tests start.
for variable in ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OMP_NUM_THREADS"):
    os.environ[variable] = "1"

from hypothesis import settings  # noqa: E402

# No deadline: the first example of a run may have to compile the core.
settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")
