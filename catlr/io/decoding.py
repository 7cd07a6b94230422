"""Text files, in whichever encoding an editor or a spreadsheet saved them."""

import chardet

ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"),
    *(f"cp{number}" for number in (874, 932, 949, *range(1250, 1259))),  # Windows code pages
    *("gb18030", "big5"),
)


def decode_text(data: bytes) -> str:
    """Return the text of a file, without its byte order mark. An invalid byte becomes U+FFFD."""
    result = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=ENCODINGS)
    return data.decode(result["encoding"] or "utf-8", "replace")
