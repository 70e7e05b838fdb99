"""From bytes to text."""

import codecs
import re

import chardet

from tcncf.core.errors import UserError
from tcncf.data.readers.bundle import Upload, check_size
from tcncf.data.readers.options import Question, control

# No library is sure of the other code pages, so the user names those.
DETECTED = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "latin-1"]
BYTE_ORDER_MARK = "\ufeff"
END_OF_FILE_MARK = "\x1a"
EXAMPLE_REACH = 15


def decode(file: Upload, encoding: str | None) -> tuple[str, list[str]]:
    """The text with plain line ends, and a note if it is not UTF-8."""
    content = file.content
    check_size(file.name, len(content), content.count(b"\n"))
    encoding = encoding or chardet.detect(content, max_bytes=len(content) + 1, include_encodings=DETECTED)["encoding"]
    if encoding is None:
        raise UserError(
            f"{file.name} is not a table of text, as it holds binary data; save it as CSV, xlsx or Parquet."
        )
    try:
        text = content.decode(encoding)
    except (LookupError, ValueError) as error:
        place = ""
        if isinstance(error, UnicodeDecodeError):
            line = content.count(b"\n", 0, error.start) + 1
            place = f" (see line {line:,})"
        raise Question(
            f"{file.name} is not text in the encoding {encoding}{place}; mend it, or name another with "
            f"{control('encoding')}.",
            "encoding",
        ) from error
    if "\0" in text:
        raise UserError(f"{file.name} is not a table of text, as it holds NUL bytes; save it as CSV, xlsx or Parquet.")
    # Files that were joined end to end have byte-order marks in the middle too.
    text = text.replace(BYTE_ORDER_MARK, "").removesuffix(END_OF_FILE_MARK)
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if not text or text.isspace():
        raise UserError(f"{file.name} is empty.")
    return text, _notes(file.name, text, encoding)


def _notes(name: str, text: str, encoding: str) -> list[str]:
    if codecs.lookup(encoding).name in ("ascii", "utf-8", "utf-8-sig"):
        return []
    special = re.search(r"[^\x00-\x7f]", text)
    if special is None:
        return [f"{name} is read as {encoding}."]
    before = text[max(0, special.start() - EXAMPLE_REACH) : special.start()].rpartition("\n")[2]
    after = text[special.start() : special.start() + EXAMPLE_REACH].partition("\n")[0]
    return [
        f"{name} is read as {encoding}, not UTF-8, which gives {before + after!r}; if that is garbled, name the "
        f"encoding with {control('encoding')}."
    ]
