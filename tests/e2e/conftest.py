import shutil
import tempfile
from pathlib import Path

import pytest

from harness import Project


@pytest.fixture
def project():
    # Not tmp_path: a socket's path must be short, and other users must be able to enter it.
    base = Path(tempfile.mkdtemp(prefix="lw-"))
    base.chmod(0o755)
    made = Project(base)
    yield made
    made.close()
    shutil.rmtree(base, ignore_errors=True)
