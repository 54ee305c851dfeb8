"""Fills corpus/ with seeds and dictionaries, from the test scenes and the folders given as arguments."""

import base64
import io
import json
import re
import struct
import sys
import tarfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
MAX_BYTES = 80_000
UNITY_TEXT = {".unity", ".prefab", ".mat", ".anim", ".controller", ".asset", ".shader"}
NUMBERS = ["0", "-1", "65536", "2147483647", "4294967295", "9223372036854775807", "1e39", "1e-45", "nan", "inf"]
MAIN_GUID = "1" * 32


def gltf_seed(path: Path) -> bytes:
    """The JSON, a zero and the first buffer."""
    data = path.read_bytes()
    if data.startswith(b"glTF"):
        end = 20 + struct.unpack_from("<I", data, 12)[0]
        return data[20:end] + b"\0" + data[end + 8 :]
    document: dict[str, Any] = json.loads(data)
    uri: str = document.get("buffers", [{}])[0].pop("uri", "data:,")
    binary = (
        base64.b64decode(uri.split(",")[1]) if uri.startswith("data:") else (path.parent / unquote(uri)).read_bytes()
    )
    for image in document.get("images", []):
        image["uri"] = "stripes.png"
    return json.dumps(document, separators=(",", ":")).encode() + b"\0" + binary


def old_lzw_seed() -> bytes:
    """A TIFF file of four grey pixels, in LZW with the lowest bit first."""
    strip = sum(code << 9 * place for place, code in enumerate([256, 7, 9, 258, 257])).to_bytes(6, "little")
    tags = [(256, 2), (257, 2), (258, 8), (259, 5), (262, 1), (273, 8), (278, 2), (279, len(strip))]
    entries = b"".join(struct.pack("<HHII", tag, 3, 1, value) for tag, value in tags)
    return b"II*\0" + struct.pack("<I", 8 + len(strip)) + strip + struct.pack("<H", len(tags)) + entries + bytes(4)


def psd_seed() -> bytes:
    """A triangle whose texture is a run-length coded Photoshop file of two pixels."""
    picture = b"8BPS" + struct.pack(">H6xHIIHH12xHHH", 1, 2, 1, 2, 8, 1, 1, 2, 3) + bytes([255, 8, 1, 10, 20])
    document = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "material": 0}]}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"}],
        "materials": [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}],
        "textures": [{"source": 0}],
        "images": [{"bufferView": 1}],
        "bufferViews": [{"buffer": 0, "byteLength": 36}, {"buffer": 0, "byteOffset": 36, "byteLength": len(picture)}],
        "buffers": [{"byteLength": 36 + len(picture)}],
    }
    return json.dumps(document).encode() + b"\0" + struct.pack("<9f", 0, 0, 0, 1, 0, 0, 0, 1, 0) + picture


def guids_in(text: bytes) -> list[str]:
    return [guid.decode() for guid in re.findall(rb"guid: ([0-9a-f]{32})", text)]


def unity_files(main: Path, by_guid: dict[str, Path]) -> list[tuple[str, str, bytes]]:
    """The GUID, name and content of a scene or prefab, and of the small files that it leads to."""
    files, seen = [(MAIN_GUID, "Main" + main.suffix, main.read_bytes())], set[str]()
    for _, _, content in files:
        for guid in guids_in(content):
            path = by_guid.get(guid)
            if guid not in seen and path and path.is_file() and path.stat().st_size < MAX_BYTES // 8:
                seen.add(guid)
                meta = Path(f"{path}.meta")
                files += [(guid, path.name, path.read_bytes()), (guid, meta.name, meta.read_bytes())]
    return files


def tar_of(files: list[tuple[str, str, bytes]]) -> bytes:
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w", format=tarfile.GNU_FORMAT) as archive:
        for guid, name, content in files:
            parts = {"asset.meta": content} if name.endswith(".meta") else {"asset": content, "pathname": name.encode()}
            for part, data in parts.items():
                entry = tarfile.TarInfo(f"{guid}/{part}")
                entry.size = len(data)
                archive.addfile(entry, io.BytesIO(data))
    return out.getvalue().rstrip(b"\0") + bytes(1024)


def seeds(paths: list[Path]) -> Iterator[tuple[str, bytes]]:
    metas = [path for path in paths if path.suffix == ".meta"]
    by_guid = {guid: meta.with_suffix("") for meta in metas for guid in guids_in(meta.read_bytes())[:1]}
    for path in paths:
        content = path.read_bytes()
        if path.suffix in {".gltf", ".glb", ".vrm"}:
            yield "gltf", gltf_seed(path)
        elif path.suffix.lower() in {".ply", ".stl", ".zip"}:
            yield path.suffix.lower()[1:], content
        elif path.suffix == ".obj":
            library = path.with_suffix(".mtl")
            yield "obj", content + b"\0" + (library.read_bytes() if library.exists() else b"")
        elif path.suffix in {".dds", ".ktx2", ".png", ".psd", ".tif", ".tiff"}:
            yield "image", content
        elif path.name.endswith(".scene.toml"):
            yield "scene_file", content
        elif path.suffix == ".json" and b'"$type"' in content[:200]:
            yield "reply", content
        elif path.suffix in UNITY_TEXT and content.startswith(b"\0"):
            yield "unity_binary", content
        elif path.suffix in {".unity", ".prefab"}:
            files = unity_files(path, by_guid)
            yield "unity_package", tar_of(files)
            yield (
                "unity_text",
                b"".join(f"\f{g}{name}\n".encode() + text for g, name, text in files if b"\f" not in text),
            )
    yield "gltf", psd_seed()
    yield "image", old_lzw_seed()
    yield "marker", bytes([2, 0, 9, 0x11, 0])
    yield from (("type_name", name) for name in [b"ValueCopy<float3>", b"referencelist<Slot>", b"ValueField<int?>"])
    header, *blocks = next((ROOT / "crates/bindings").glob("*.schema")).read_text(encoding="utf-8").split("\n\n")
    for at in range(0, len(blocks), 100):
        yield "type_name", "\n\n".join([header, *blocks[at : at + 3]])[:2000].rsplit("\n", 1)[0].encode()
        for name in re.findall(r"\S*<\S*", blocks[at])[:2]:
            yield "type_name", name.replace("~", "[FrooxEngine]FrooxEngine.").replace("$T", "float").encode()


def main() -> None:
    folders = [ROOT / "test-scenes", *map(Path, sys.argv[1:])]
    paths = sorted(path for folder in folders for path in folder.rglob("*") if path.is_file())
    words: dict[str, Counter[bytes]] = {}
    for number, (target, seed) in enumerate(seeds([path for path in paths if path.stat().st_size <= MAX_BYTES])):
        words.setdefault(target, Counter()).update(set(re.findall(rb"[A-Za-z_$][A-Za-z0-9_]{3,40}", seed)))
        if len(seed) <= MAX_BYTES:
            (HERE / "corpus" / target).mkdir(parents=True, exist_ok=True)
            (HERE / "corpus" / target / f"seed-{number}").write_bytes(seed)
    for target, counts in words.items():
        entries = NUMBERS + [word.decode() for word, _ in counts.most_common(500)]
        (HERE / "corpus" / f"{target}.dict").write_text("".join(f'"{entry}"\n' for entry in entries))


if __name__ == "__main__":
    main()
