import contextlib

import pytest

from qemu import KERNELS, Guest


@pytest.fixture
def boot(tmp_path_factory):
    """boot(**options) gives a running Guest, which ends with the test."""
    with contextlib.ExitStack() as guests:
        yield lambda **options: guests.enter_context(Guest(tmp_path_factory.mktemp("guest"), **options))


@pytest.fixture(scope="session", params=KERNELS)
def shared_guest(request, tmp_path_factory):
    """A guest on each kernel in turn, booted once for all the tests that leave it as they found it."""
    with Guest(tmp_path_factory.mktemp("guest"), kernel=request.param) as guest:
        yield guest
