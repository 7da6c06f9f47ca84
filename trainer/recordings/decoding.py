"""The encodings in which spreadsheets and loggers save text."""

import charset_normalizer

from bearingwatch.common.errors import InputError


def encoding_of(content: bytes) -> str:
    """The codec that reads `content` and drops its byte-order mark."""
    best = charset_normalizer.from_bytes(
        content,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        threshold=1.0,
        preemptive_behaviour=False,
    )
    readable = {name for match in best for name in match.could_be_from_charset}
    if any(match.bom and match.encoding == "utf_16" for match in best):
        return "utf-16"
    if b"\0" in content or not readable & {"utf_8", "cp1252"}:
        raise InputError("it is not text in UTF-8, UTF-16 or Windows-1252")
    return "utf-8-sig" if "utf_8" in readable else "cp1252"
