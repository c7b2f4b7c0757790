import os
import subprocess
import sys
from pathlib import Path

import pytest

HEDGEROW = str(Path(sys.executable).with_name("hedgerow"))


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test sees the developer's own settings or data."""
    for name in list(os.environ):
        if name.startswith("HEDGEROW_") and name not in ("HEDGEROW_DATASETS", "HEDGEROW_CHROMIUM"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HEDGEROW_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(scope="session")
def datasets():
    folder = os.environ.get("HEDGEROW_DATASETS")
    if not folder or not Path(folder).is_dir():
        pytest.skip("public data not found: set HEDGEROW_DATASETS")
    return Path(folder).resolve()


@pytest.fixture
def hedgerow(tmp_path):
    """Run the installed command in an empty folder."""

    def run(*arguments, **options):
        command = [HEDGEROW, *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, **options)

    return run
