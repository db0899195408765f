"""Packs many similar pictures into one string, which `static/explorers.js` unpacks."""

import base64
import json
import re
import zlib
from collections.abc import Mapping
from typing import Any


class PicturePack:
    """Deflated lines of JSON, each a state and its picture's tags.

    Deflate looks back only 32 KB, which is less than many a picture. So a tag is written out once, and after that
    as a number: how far its place among all the tags is from that of the tag before it.
    """

    def __init__(self) -> None:
        self.count = 0
        self._places: dict[str, int] = {}
        self._compressor = zlib.compressobj()
        self._packed = bytearray()

    @property
    def size(self) -> int:
        return len(self._packed)

    def add(self, state: Mapping[str, Any], picture: str) -> None:
        written: list[str | int] = []
        previous = 0
        for tag in re.split("(?=<[^/])", picture):
            written.append(self._places[tag] - previous if tag in self._places else tag)
            previous = self._places.setdefault(tag, len(self._places))
        line = json.dumps([state, written], separators=(",", ":")) + "\n"
        self._packed += self._compressor.compress(line.encode()) + self._compressor.flush(zlib.Z_SYNC_FLUSH)
        self.count += 1

    def finish(self) -> str:
        return base64.b64encode(self._packed + self._compressor.flush()).decode()
