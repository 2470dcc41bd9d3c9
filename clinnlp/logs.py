"""Log formatting that keeps clinical text out."""

import logging
import re
import traceback
from typing import Any


class TextFreeFormatter(logging.Formatter):
    """Logs where an exception arose and its type, but not its message, which may quote a row or a prompt."""

    def formatMessage(self, record: logging.LogRecord) -> str:
        """The path of a sign-in link or an invitation is a secret."""
        return re.sub(r"/(join|signin)/[^/\s]+", r"/\1/…", super().formatMessage(record))

    def formatException(self, ei: Any) -> str:
        kind, _, trace = ei
        return f"Traceback (most recent call last):\n{''.join(traceback.format_tb(trace))}{kind.__qualname__}"
