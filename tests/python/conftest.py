# SPDX-License-Identifier: MIT
"""What holds for all the tests of the Python package."""

import pytest

import hwtally


@pytest.fixture(autouse=True, scope="session")
def need_counting():
    """Debian's default of kernel.perf_event_paranoid refuses an ordinary user every counter."""
    try:
        with hwtally.count("task-clock"):
            pass
    except hwtally.DeniedError as error:
        pytest.skip(str(error).splitlines()[0])
