#!/usr/bin/python3
"""make_image.py NAME ROOTFS CONFIG [ANNOTATIONS] >ARCHIVE: pack ROOTFS as the image localhost/NAME:1.

CONFIG and ANNOTATIONS are JSON. Podman, Docker and ctr all load the archive, so no registry is needed.
"""

import hashlib
import io
import json
import os
import platform
import subprocess
import sys
import tarfile
from typing import Any

ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}
CREATED = "2026-01-01T00:00:00Z"


def image_files(tag: str, layer: bytes, config: object, annotations: object) -> dict[str, bytes]:
    files: dict[str, bytes] = {}

    def path(descriptor: dict[str, Any]) -> str:
        return f"blobs/{descriptor['digest'].replace(':', '/')}"

    def blob(data: bytes, kind: str) -> dict[str, Any]:
        digest = f"sha256:{hashlib.sha256(data).hexdigest()}"
        descriptor = {"mediaType": f"application/vnd.oci.image.{kind}", "digest": digest, "size": len(data)}
        files[path(descriptor)] = data
        return descriptor

    def encode(value: object) -> bytes:
        return json.dumps(value).encode()

    layer_blob = blob(layer, "layer.v1.tar")
    image = {
        "architecture": ARCHITECTURES[platform.machine()],
        "os": "linux",
        "config": config,
        "created": CREATED,
        "history": [{"created": CREATED}],
        "rootfs": {"type": "layers", "diff_ids": [layer_blob["digest"]]},
    }
    config_blob = blob(encode(image), "config.v1+json")
    manifest = {
        "schemaVersion": 2,
        "mediaType": "application/vnd.oci.image.manifest.v1+json",
        "config": config_blob,
        "layers": [layer_blob],
        "annotations": annotations,
    }
    manifest_blob = blob(encode(manifest), "manifest.v1+json")
    manifest_blob["annotations"] = {"io.containerd.image.name": tag, "org.opencontainers.image.ref.name": tag}
    files["index.json"] = encode({"schemaVersion": 2, "manifests": [manifest_blob]})
    files["oci-layout"] = encode({"imageLayoutVersion": "1.0.0"})
    files["manifest.json"] = encode([{"Config": path(config_blob), "RepoTags": [tag], "Layers": [path(layer_blob)]}])
    return files


def main(name: str, rootfs: str, config: str, annotations: str = "{}") -> None:
    # Root packs the owners that it set; anyone else packs their own files as root's.
    owners = ["--numeric-owner"] if os.geteuid() == 0 else ["--owner=0", "--group=0"]
    layer = subprocess.check_output(["tar", "--create", "--directory", rootfs, *owners, "."])
    files = image_files(f"localhost/{name}:1", layer, json.loads(config), json.loads(annotations))
    with tarfile.open(fileobj=sys.stdout.buffer, mode="w|") as archive:
        for path, data in files.items():
            entry = tarfile.TarInfo(path)
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))


if __name__ == "__main__":
    main(*sys.argv[1:])
