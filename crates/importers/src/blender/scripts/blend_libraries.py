"""Reads the paths of a .blend file's libraries, since Blender opens them before any script can object."""

import gzip
import importlib
import io
import math
import os
import re
import struct
from collections.abc import Iterator
from typing import Any

LARGEST_KEPT_BLOCK = 16 << 20


def decompressed(file: Any) -> Any:
    start = file.peek(4)[:4]
    if start.startswith(b"\x1f\x8b"):
        return gzip.GzipFile(fileobj=file)
    if start != b"\x28\xb5\x2f\xfd":
        return file
    try:
        zstandard = importlib.import_module("zstandard")
    except ImportError:
        # Some Linux builds lack it. Only Windows connects to a computer that a path names.
        if os.name == "nt":
            raise
        return io.BytesIO()
    return io.BufferedReader(zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True))


def blocks(file: Any, head: struct.Struct) -> Iterator[tuple[bytes, bytes]]:
    """The libraries' blocks and the one that describes their layout, each with its code."""
    while len(fields := file.read(head.size)) == head.size:
        code, length = head.unpack(fields)
        if code == b"ENDB" or length < 0:
            return
        if code == b"DNA1" or code.strip(b"\0") == b"LI":
            if length > LARGEST_KEPT_BLOCK:
                raise RuntimeError("it is damaged")
            yield code, file.read(length)
        elif file.seekable():
            file.seek(length, os.SEEK_CUR)
        else:
            while length and (skipped := file.read(min(length, LARGEST_KEPT_BLOCK))):
                length -= len(skipped)


def path_offset(layout: bytes, order: str, pointer_size: int) -> int:
    """Where the path is in a library's block."""
    data = io.BytesIO(layout[4:])

    def numbers(kind: str, count: int) -> tuple[int, ...]:
        shape = struct.Struct(f"{order}{count}{kind}")
        return shape.unpack(data.read(shape.size))

    def skip_title() -> None:
        data.seek(-data.tell() % 4 + 4, os.SEEK_CUR)

    def strings() -> list[bytes]:
        skip_title()
        (count,) = numbers("I", 1)
        found = layout[4 + data.tell() :].split(b"\0", count)[:count]
        data.seek(sum(map(len, found)) + count, os.SEEK_CUR)
        return found

    names, types = strings(), strings()
    skip_title()
    sizes = numbers("H", len(types))
    skip_title()
    for _ in range(numbers("I", 1)[0]):
        kind, count = numbers("H", 2)
        fields, offset = [numbers("H", 2) for _ in range(count)], 0
        for field_kind, name in fields if types[kind] == b"Library" else []:
            if names[name].startswith(b"name["):
                return offset
            lengths = map(int, re.findall(rb"\[(\d+)\]", names[name]))
            offset += (pointer_size if b"*" in names[name] else sizes[field_kind]) * math.prod(lengths)
    raise RuntimeError("the paths of its libraries cannot be read")


def library_paths(path: str) -> list[str]:
    """As the file has them. What is not a .blend file has none."""
    with open(path, "rb") as stored:
        file = decompressed(stored)
        header = file.read(12)
        if not header.startswith(b"BLENDER"):
            return []
        order, pointer_size = ">" if header[8:9] == b"V" else "<", 4 if header[7:8] == b"_" else 8
        head = struct.Struct(f"{order}4si{pointer_size + 8}x")
        if header[7:9].isdigit():
            # From Blender 5 on, the header gives its own length, and blocks have 64-bit lengths.
            file.read(int(header[7:9]) - len(header))
            head = struct.Struct("<4s12xq8x")
        found = list(blocks(file, head))
    libraries = [block for code, block in found if code != b"DNA1"]
    layout = next((block for code, block in found if code == b"DNA1"), None)
    if not (libraries and layout):
        return []
    offset = path_offset(layout, order, pointer_size)
    return [os.fsdecode(block[offset:].partition(b"\0")[0]) for block in libraries]
