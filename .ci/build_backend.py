"""What `pip install .` runs, and so pre-commit. It takes the release's wheel for this source, or else runs maturin."""

from __future__ import annotations

import os
import subprocess
from pathlib import Path
from typing import Any

import maturin  # type: ignore[import-not-found]
import prebuilt

# There is no `prepare_metadata_for_build_wheel`, since maturin's needs cargo. pip reads the wheel's metadata instead.
build_sdist = maturin.build_sdist
get_requires_for_build_sdist = maturin.get_requires_for_build_sdist
get_requires_for_build_wheel = maturin.get_requires_for_build_wheel


def origin_url() -> str:
    """Where this checkout was cloned from. It names the file, since in a hook git's variables name another repository."""
    config = prebuilt.PROJECT / ".git/config"
    if not config.is_file():
        return ""
    command = ["git", "config", "--file", str(config), "--get", "remote.origin.url"]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False).stdout.strip()


def build_wheel(
    wheel_directory: str, config_settings: dict[str, Any] | None = None, metadata_directory: str | None = None
) -> str:
    has_build_options = config_settings or "MATURIN_PEP517_ARGS" in os.environ
    wheel = None if has_build_options else prebuilt.download_wheel(origin_url())
    if wheel is None:
        os.environ["MATURIN_NO_MISSING_BUILD_BACKEND_WARNING"] = "1"
        return str(maturin.build_wheel(wheel_directory, config_settings, metadata_directory))
    Path(wheel_directory, wheel.name).write_bytes(wheel.content)
    return wheel.name
