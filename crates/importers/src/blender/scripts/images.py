"""The images that materials use."""

import os
from collections.abc import Callable
from typing import Any

import bpy
from graphs import image_files
from opening import Opened
from terms import ONE, ZERO, Term

CHANNELS = ("red", "green", "blue", "alpha")


def is_srgb(image: Any) -> bool:
    """Floating-point files are linear, and are decoded as such."""
    name = image.colorspace_settings.name
    return not (name in {"Non-Color", "Raw"} or name.startswith("Linear")) or is_float_file(image)


def is_float_file(image: Any) -> bool:
    return str(image.filepath).lower().endswith((".exr", ".hdr"))


class Images:
    """The scene's images, as files, packed bytes, combinations of channels, or bakes."""

    def __init__(self, opened: Opened, store: Callable[[bytes], str]) -> None:
        self.opened, self.store = opened, store
        self.listed: list[dict[str, Any]] = []
        self._indices: dict[Any, int] = {}

    def add(self, identity: Any, describe: Callable[[], dict[str, Any]]) -> int:
        if identity not in self._indices:
            self.listed.append(describe())
            self._indices[identity] = len(self.listed) - 1
        return self._indices[identity]

    def is_missing(self, image: Any) -> bool:
        return not all(map(os.path.isfile, image_files(image)))

    def whole(self, image: Any) -> int:
        def describe() -> dict[str, Any]:
            path = self.opened.guard.withheld.get(image) or next(iter(image_files(image)), None)
            name = bpy.path.basename(image.filepath) or image.name
            if path:
                return {"name": os.path.splitext(name)[0], "source": {"file": path}}
            return {"name": os.path.splitext(name)[0], "source": {"packed": [self.store(image.packed_file.data), name]}}

        return self.add(image, describe)

    def combined(self, terms: list[Term | None], is_color: bool) -> int:
        """An image with one term in each channel. Factors stay out of it, unless there is a bias too."""
        lookups = [term.lookup if term else None for term in terms]
        images = list(dict.fromkeys(lookup.image for lookup in lookups if lookup))
        channels: list[Any] = []
        for index, (term, lookup) in enumerate(zip(terms, lookups, strict=True)):
            if not (term and lookup):
                channels.append(None)
                continue
            channel = CHANNELS[index] if lookup.channel == "rgb" else lookup.channel
            channels.append(
                {
                    "image": self.whole(lookup.image),
                    "channel": channel,
                    "from_srgb": channel != "alpha" and is_srgb(lookup.image),
                    "to_srgb": is_color and index < 3,
                    "factor": term.number if term.bias else 1.0,
                    "bias": term.bias,
                }
            )
        is_as_stored = all(
            own["channel"] == name and own["from_srgb"] == own["to_srgb"] and not own["bias"]
            for own, name in zip(channels, CHANNELS, strict=True)
            if own
        )
        # A value that is the same everywhere needs a full channel, unless nothing reads that.
        unread = [None, ZERO, ONE] if is_color else [None, ZERO]
        needs_full = any(term not in unread for term, own in zip(terms, channels, strict=True) if not own)
        if len(images) == 1 and is_as_stored and not needs_full and (channels[0] or not is_color):
            return self.whole(images[0])
        name = "-".join(os.path.splitext(image.name)[0] for image in (images if is_color else images[::-1]))
        return self.add(ascii(channels), lambda: {"name": name, "source": {"channels": channels}})
