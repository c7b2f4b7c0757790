"""The bytes and text of a user's file, whatever program saved it."""

import codecs
from pathlib import Path

from analysis.errors import InputError

MAX_BYTES = 256 * 2**20

# UTF-32's little-endian mark begins with UTF-16's, so it is tried first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)


def too_large(name: str, what: str = "is") -> InputError:
    return InputError(
        f"{name} {what} over the limit of {MAX_BYTES // 2**20} MB. "
        "Drop the columns that you do not need, or split the file."
    )


def read_text(path: Path, *, name: str | None = None) -> str:
    """A file's text, in UTF-8, UTF-16, UTF-32 or Windows-1252, within the size limit."""
    name = name or str(path)
    return decode(read_bytes(path, name), name)


def read_bytes(path: Path, name: str) -> bytes:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise too_large(name)
        with path.open("rb") as stream:
            data = stream.read(MAX_BYTES + 1)  # A pipe reports no size.
    except FileNotFoundError:
        raise InputError(f"{name}: no such file.") from None
    except IsADirectoryError:
        raise InputError(f"{name} is a folder, not a file.") from None
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror}.") from None
    if len(data) > MAX_BYTES:
        raise too_large(name)
    return data


def decode(data: bytes, name: str) -> str:
    encoding = _encoding(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding, errors="replace").count("\n") + 1
        raise InputError(
            f"{name}, row {line}: these bytes are not text in the file's encoding ({encoding}). "
            "Save the file as UTF-8."
        ) from None
    if text[:4096].count("\0") > 8:  # A stray one can be typed or pasted into a cell.
        raise InputError(f"{name} is not a text file. Save it as CSV, Excel (.xlsx) or JSON.")
    return text.lstrip("\ufeff")


def _encoding(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    head = data[:4096]
    if head[1::2].count(0) > len(head) / 4:
        return "utf-16-le"
    if head[0::2].count(0) > len(head) / 4:
        return "utf-16-be"
    if data.isascii():
        return "utf-8"
    # Windows-1252 rarely forms valid UTF-8 by accident. A file that mostly does is damaged
    # UTF-8, and reading it as Windows-1252 would garble it silently.
    text = data.decode("utf-8", errors="replace")
    broken = text.count("\ufffd") - data.count("\ufffd".encode())
    sound = len(text) - len(text.encode("ascii", errors="ignore")) - broken
    return "utf-8" if sound >= broken else "cp1252"
