"""The form in which numbers travel to the page's script."""

import base64
import gzip
import json


def packed(content: object) -> str:
    """Return the content as JSON, gzipped and in base64."""
    text = json.dumps(content, separators=(",", ":"), allow_nan=False)
    return base64.b64encode(gzip.compress(text.encode(), 5, mtime=0)).decode()
