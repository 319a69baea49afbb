"""Installs the released binary that was built from this very source, for the Action, the hooks and the CI templates.

Beside its wheels and archives, a release has SHA256SUMS, and SOURCE with a digest of the source that they were built from.
A checkout gets a release's binary only if its own digest is the same, whichever tag, branch or commit it came from.

This runs on users' machines, so it needs only Python 3.9 and its standard library.
"""

from __future__ import annotations

import argparse
import hashlib
import io
import platform
import re
import sys
import sysconfig
import time
import zipfile
from http.client import HTTPException
from pathlib import Path
from typing import NamedTuple
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import urlopen

PROJECT = Path(__file__).resolve().parent.parent
# A private repository answers an anonymous request with any of these.
NOT_PUBLISHED = (401, 403, 404)
ATTEMPTS = 3
TIMEOUT_SECONDS = 60


class Wheel(NamedTuple):
    name: str
    content: bytes


def manifest_strings(key: str) -> list[str]:
    """The string, or the list of strings, that Cargo.toml first gives this key. `tomllib` needs Python 3.11."""
    manifest = (PROJECT / "Cargo.toml").read_text(encoding="utf-8")
    value = re.search(rf'^{key} = ("[^"]*"|\[[^\]]*\])', manifest, re.MULTILINE)
    if not value:
        sys.exit(f"moot: Cargo.toml has no `{key}`.")
    return re.findall(r'"([^"]*)"', value[1])


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def source_digest() -> str:
    """A hash of the names and contents of the crate's files, which are all that a build reads."""
    files: list[Path] = []
    for entry in ["Cargo.toml", "Cargo.lock", *manifest_strings("include")]:
        root = PROJECT / entry.lstrip("/")
        files += filter(Path.is_file, root.rglob("*")) if root.is_dir() else [root]
    lines = (f"{file.relative_to(PROJECT).as_posix()}\0{sha256(file.read_bytes())}\n" for file in files)
    return sha256("".join(sorted(lines)).encode())


def release_url(repository: str) -> str | None:
    """Where the files of this version's release would be. A path or an SSH address has no releases."""
    url = urlsplit(repository)
    if url.scheme not in ("http", "https"):
        return None
    host = url.netloc.rpartition("@")[2]
    path = url.path.rstrip("/").removesuffix(".git")
    return f"{url.scheme}://{host}{path}/releases/download/v{manifest_strings('version')[0]}"


def download(url: str) -> bytes | None:
    """`None` if the server has no such file. Any other failure ends the program, so that an outage starts no build."""
    for attempt in range(ATTEMPTS):
        time.sleep(attempt)
        try:
            with urlopen(url, timeout=TIMEOUT_SECONDS) as response:
                return bytes(response.read())
        except (OSError, HTTPException) as error:
            if isinstance(error, HTTPError) and error.code in NOT_PUBLISHED:
                return None
            failure = error
    sys.exit(f"moot: cannot download {url}: {failure}")


def download_required(url: str) -> bytes:
    content = download(url)
    if content is None:
        sys.exit(f"moot: the release is incomplete: there is no {url}")
    return content


def runs_here(wheel_name: str) -> bool:
    machine = platform.machine()
    if sys.platform == "win32":
        return wheel_name.endswith(f"-{sysconfig.get_platform().replace('-', '_')}.whl")
    if sys.platform == "darwin":
        return "-macosx_" in wheel_name and wheel_name.endswith(f"_{machine}.whl")
    needed = re.search(rf"-manylinux_(\d+)_(\d+)_{re.escape(machine)}\.(.*\.)?whl$", wheel_name)
    libc, version = platform.libc_ver()
    if not needed or libc != "glibc":
        return False
    return [int(needed[1]), int(needed[2])] <= [int(part) for part in version.split(".")[:2]]


def download_wheel(repository: str) -> Wheel | None:
    """`None` if no release has this source and this platform. A wrong checksum ends the program."""
    release = release_url(repository)
    released_source = download(f"{release}/SOURCE") if release else None
    if released_source is None or released_source.strip() != source_digest().encode():
        print("moot: no release was built from this source.", file=sys.stderr)
        return None
    checksums = download_required(f"{release}/SHA256SUMS").decode(errors="replace")
    wheels = re.findall(r"^([0-9a-f]{64})  ([\w.+-]+\.whl)$", checksums, re.MULTILINE)
    if not wheels:
        sys.exit(f"moot: {release}/SHA256SUMS lists no wheel.")
    for expected, name in wheels:
        if runs_here(name):
            content = download_required(f"{release}/{name}")
            if sha256(content) != expected:
                sys.exit(f"moot: wrong checksum: {release}/{name} has {sha256(content)}, and should have {expected}.")
            return Wheel(name, content)
    print("moot: the release has no binary for this platform.", file=sys.stderr)
    return None


def install(repository: str, folder: Path) -> None:
    wheel = download_wheel(repository)
    if wheel is None:
        return
    program = "moot.exe" if sys.platform == "win32" else "moot"
    with zipfile.ZipFile(io.BytesIO(wheel.content)) as archive:
        [member] = [name for name in archive.namelist() if name.endswith(f".data/scripts/{program}")]
        binary = archive.read(member)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / program).write_bytes(binary)
    (folder / program).chmod(0o755)
    print(f"moot: installed {wheel.name}.", file=sys.stderr)


def write_checksums(folder: Path) -> None:
    (folder / "SOURCE").write_bytes(f"{source_digest()}\n".encode())
    files = sorted(file for file in folder.iterdir() if file.name != "SHA256SUMS")
    lines = (f"{sha256(file.read_bytes())}  {file.name}\n" for file in files)
    (folder / "SHA256SUMS").write_bytes("".join(lines).encode())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    installing = commands.add_parser("install", help="put moot into FOLDER; with no such binary, do nothing and exit 0")
    installing.add_argument("repository", help="the URL of the repository that this checkout is from")
    installing.add_argument("folder", type=Path)
    summing = commands.add_parser("checksums", help="write SOURCE and SHA256SUMS for the release's files in FOLDER")
    summing.add_argument("folder", type=Path)
    options = parser.parse_args()
    if options.command == "install":
        install(options.repository, options.folder)
    else:
        write_checksums(options.folder)


if __name__ == "__main__":
    main()
