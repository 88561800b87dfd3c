#!/usr/bin/env python3
"""Installs the manifests in models/ and the files that they name.

Each file comes from $LINTEL_ASSETS/models, or else from an address in its manifest, and is
installed only if its SHA-256 is the manifest's. A model that cannot be had is reported and is no
error, because the server runs without it.
"""

import argparse
import importlib
import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from assets import CHECKOUT, assets_folder, install, sha256

MAX_DOWNLOAD_BYTES = 1 << 30
SILENCE_SECONDS = 15
# A manifest's "convert" names one of these modules, which is made of these files.
CONVERTERS = {
    "minifasnet": ["minifasnet.py", "eight_bits.py"],
    "mbf": ["mbf.py", "espdl.py", "eight_bits.py"],
}


class UnavailableError(Exception):
    """A file could not be had. The message says what was tried."""


def has_hash(path: Path, digest: str) -> bool:
    return path.is_file() and sha256(path.read_bytes()) == digest


def downloads(urls: list[str], failures: list[str]) -> Iterator[tuple[str, bytes]]:
    """Yields what each address serves, and notes in `failures` those that serve nothing."""
    # Imported late: these take longer than a run that has nothing to do.
    import http.client
    import urllib.request

    for url in urls:
        print(f"Downloading {url}", flush=True)
        try:
            with urllib.request.urlopen(url, timeout=SILENCE_SECONDS) as reply:
                yield url, reply.read(MAX_DOWNLOAD_BYTES)
        except (OSError, ValueError, http.client.HTTPException) as error:
            failures.append(f"{url}: {error}")


def fetch(file: dict[str, Any], destination: Path) -> None:
    target = destination / file["name"]
    if has_hash(target, file["sha256"]):
        return
    target.unlink(missing_ok=True)

    local = assets_folder() / "models" / file["name"]
    if has_hash(local, file["sha256"]):
        install(target, local.read_bytes())
        return
    failures = [f"{local}: {'wrong SHA-256' if local.is_file() else 'absent'}"]
    for url, content in downloads(file.get("urls", []), failures):
        if sha256(content) == file["sha256"]:
            install(target, content)
            return
        failures.append(f"{url}: wrong SHA-256")
    raise UnavailableError("\n".join(f"  {failure}" for failure in failures))


def convert(name: str, manifest: dict[str, Any], folder: Path) -> None:
    """Makes <name>.xml and <name>.bin beside the weights, and a receipt with their hashes.

    The bytes depend on OpenVINO's version, so the manifest cannot pin them. The server checks them
    against the receipt.
    """
    weights = folder / manifest["files"][0]["name"]
    code = [Path(__file__).with_name(file).read_text() for file in CONVERTERS[manifest["convert"]]]
    method = json.dumps([code, manifest.get("activation_ranges")]).encode()
    receipt = folder / f"{name}.receipt"
    outputs = [folder / f"{name}.xml", folder / f"{name}.bin"]

    def describe() -> bytes:
        files = [{"name": path.name, "sha256": sha256(path.read_bytes())} for path in outputs]
        made = {"from": sha256(weights.read_bytes()), "by": sha256(method)}
        return json.dumps({**made, "files": files}, indent=2).encode()

    if all(path.is_file() for path in [receipt, *outputs]) and receipt.read_bytes() == describe():
        return
    # Imported late, because loading OpenVINO takes a second.
    import openvino
    from eight_bits import Rounding

    rounding = Rounding(manifest.get("activation_ranges"))
    graph = importlib.import_module(manifest["convert"]).build(weights, rounding)
    with tempfile.TemporaryDirectory() as scratch:
        openvino.save_model(graph, Path(scratch) / outputs[0].name, compress_to_fp16=False)
        for path in outputs:
            install(path, (Path(scratch) / path.name).read_bytes())
    install(receipt, describe())


def install_model(manifest_path: Path, destination: Path) -> None:
    install(destination / manifest_path.name, manifest_path.read_bytes())
    manifest = json.loads(manifest_path.read_bytes())
    for file in manifest["files"]:
        fetch(file, destination)
    if "convert" in manifest:
        convert(manifest_path.stem, manifest, destination)


def main() -> None:
    flags = argparse.ArgumentParser(description=__doc__)
    flags.add_argument("destination", type=Path, help="the folder that the server reads")
    flags.add_argument(
        "--manifests", type=Path, default=CHECKOUT / "models", help="default: the checkout's"
    )
    args = flags.parse_args()
    for manifest in sorted(args.manifests.glob("*.json")):
        try:
            install_model(manifest, args.destination)
        except UnavailableError as tried:
            print(
                f"Model {manifest.stem} is not installed. Tried:\n{tried}\n"
                f"  Get the files that {manifest} names, put them in <folder>/models, "
                "and run `make build LINTEL_ASSETS=<folder>`.",
                file=sys.stderr,
            )


if __name__ == "__main__":
    main()
