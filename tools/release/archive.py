#!/usr/bin/env python3
"""Builds the release archive for this system, and prints its path. It needs Rust and npm."""

import argparse
import base64
import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
IS_WINDOWS = os.name == "nt"
SHIPPED = ["README.md", "ARCHITECTURE.md", "CHANGELOG.md", "CONTRIBUTING.md", "LICENSE", "docs", "test-scenes/showcase"]
COMPLETIONS = {
    "bash": "resobridge.bash",
    "fish": "resobridge.fish",
    "powershell": "resobridge.ps1",
    "zsh": "_resobridge",
}
NOTICE_NAMES = ("license", "licence", "copying", "notice", "unlicense")


def run(program: str | Path, *arguments: str, folder: Path = ROOT) -> str:
    # On Windows npm is a .cmd file, which only `which` finds.
    found = shutil.which(program) or sys.exit(f"{program} is needed, but was not found")
    done = subprocess.run([found, *arguments], cwd=folder, stdout=subprocess.PIPE, encoding="utf-8", check=False)
    return sys.exit(f"{program} failed") if done.returncode else done.stdout


def copy(source: Path, destination: Path) -> None:
    destination.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        shutil.copytree(source, destination)
    else:
        shutil.copy2(source, destination)


def add_three(folder: Path, scratch: Path) -> None:
    """The preview's library, so that it works without a network."""
    pin = json.loads((ROOT / "crates/sandbox/web/three.json").read_text(encoding="utf-8"))
    run("npm", "install", "--prefix", ".", "--ignore-scripts", "--no-audit", f"three@{pin['version']}", folder=scratch)
    package = scratch / "node_modules/three"
    for name, expected in pin["integrity"].items():
        digest = base64.b64encode(hashlib.sha384((package / name).read_bytes()).digest()).decode()
        if f"sha384-{digest}" != expected:
            sys.exit(f"three.js's {name} does not have the hash in crates/sandbox/web/three.json")
    for name in [*pin["integrity"], "LICENSE"]:
        copy(package / name, folder / "three" / name)


def notices(packages: list[dict[str, Any]]) -> str:
    """The licences of the crates, which a binary must carry."""
    parts = []
    for package in packages:
        if package["source"] is None:
            continue
        name, version = package["name"], package["version"]
        parts.append(f"==== {name} {version} ({package['license']}), source at https://crates.io/crates/{name}")
        files = sorted(Path(package["manifest_path"]).parent.rglob("*"))
        texts = [file for file in files if file.is_file() and file.name.lower().startswith(NOTICE_NAMES)]
        parts += [file.read_text(encoding="utf-8", errors="replace") for file in texts]
    return "\n\n".join(parts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, help="pack this release build instead of making one")
    chosen: Path | None = parser.parse_args().program

    host = run("rustc", "--print", "host-tuple").strip()
    metadata = json.loads(run("cargo", "metadata", "--locked", "--format-version", "1", "--filter-platform", host))
    target = Path(metadata["target_directory"])
    if chosen is None:
        run("cargo", "build", "--release", "--locked")
    program = (chosen or target / "release" / ("resobridge.exe" if IS_WINDOWS else "resobridge")).resolve()
    name = f"resobridge-{run(program, '--version').split()[-1]}-{host}"

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch) / name
        copy(program, folder / program.name)
        for path in SHIPPED:
            copy(ROOT / path, folder / path)
        add_three(folder, Path(scratch))
        (folder / "completions").mkdir()
        for shell, file in COMPLETIONS.items():
            (folder / "completions" / file).write_bytes(run(program, "completions", shell).encode())
        run(program, "unpack", "blender-addon", folder=folder)
        (folder / "THIRD-PARTY-LICENSES.txt").write_text(notices(metadata["packages"]), encoding="utf-8")
        print(shutil.make_archive(str(target / "archive" / name), "zip" if IS_WINDOWS else "gztar", scratch, name))


if __name__ == "__main__":
    main()
