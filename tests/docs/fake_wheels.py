"""fake_wheels.py BINARY RELEASE INDEX: makes the small wheels with which the tests stand in for a release and a build.

RELEASE gets a wheel of moot for this machine, whose `moot` starts BINARY, and wheels for other machines.
INDEX gets a stand-in for maturin, which notes each build in ~/builds and returns a copy of that same wheel.
"""

import platform
import shlex
import sys
import zipfile
from pathlib import Path


def write_wheel(folder: Path, name: str, tag: str, files: dict[str, str]) -> Path:
    project, version = name.split("-")
    files[f"{name}.dist-info/METADATA"] = f"Metadata-Version: 2.1\nName: {project}\nVersion: {version}\n"
    files[f"{name}.dist-info/WHEEL"] = f"Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: py3-none-{tag}\n"
    files[f"{name}.dist-info/RECORD"] = "".join(f"{path},,\n" for path in files)
    folder.mkdir(parents=True, exist_ok=True)
    wheel = folder / f"{name}-py3-none-{tag}.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        for path, text in files.items():
            member = zipfile.ZipInfo(path)
            member.external_attr = 0o100755 << 16
            archive.writestr(member, text)
    return wheel


binary, release, index = sys.argv[1:]
NAME = "moot_review-1.2.3"
SCRIPT = f"{NAME}.data/scripts/moot"
system = "macosx_11_0" if sys.platform == "darwin" else "manylinux_2_17"

start_binary = f'#!/bin/sh\nexec {shlex.quote(binary)} "$@"\n'
native = write_wheel(Path(release), NAME, f"{system}_{platform.machine()}", {SCRIPT: start_binary})
for other in ["manylinux_2_17_s390x", f"manylinux_2_1000_{platform.machine()}", "win_amd64"]:
    write_wheel(Path(release), NAME, other, {SCRIPT: "#!/bin/sh\necho the wrong platform; exit 99\n"})

maturin = f"""
from pathlib import Path

build_sdist = get_requires_for_build_sdist = None
get_requires_for_build_wheel = lambda *_: []

def build_wheel(folder, *_):
    print("maturin", file=open(Path.home() / "builds", "a"))
    Path(folder, {native.name!r}).write_bytes({native.read_bytes()!r})
    return {native.name!r}
"""
write_wheel(Path(index), "maturin-1.99", "any", {"maturin.py": maturin})
