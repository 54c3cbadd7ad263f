"""Tables packed small enough to embed in the page. lookup.js unpacks them."""

import base64
import json
import zlib
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

Column = dict[str, Any]


class Pack:
    """Holds each column as its distinct texts, and for each row the number of its text.

    The script therefore formats no number, and a value that repeats is formatted once.
    """

    def __init__(self) -> None:
        self._codes = bytearray()

    def column(self, values: pd.Series[Any], text: Callable[[Any], Any] = str) -> Column:
        """Where the column lies in the pack. A missing value unpacks as null."""
        places, distinct = pd.factorize(values, sort=True)
        texts = {None: 0}
        numbers = [texts.setdefault(text(value), len(texts)) for value in distinct.tolist()]
        width = np.min_scalar_type(len(texts)).itemsize
        codes = np.array([*numbers, 0], f"<u{width}")[places]  # a missing value's place is -1
        start = len(self._codes)
        # All first bytes, then all second bytes: like stands with like, which compresses better.
        self._codes += codes.view(np.uint8).reshape(-1, width).T.tobytes()
        return {"start": start, "rows": len(codes), "width": width, "texts": list(texts)}

    def embedded(self, index: object) -> dict[str, str]:
        """`index` holds the columns. Both parts are Base64, in which no text can end a <script>."""
        parts = {"index": json.dumps(index, separators=(",", ":")).encode(), "codes": bytes(self._codes)}
        return {name: base64.b64encode(zlib.compress(part, 4)).decode() for name, part in parts.items()}
