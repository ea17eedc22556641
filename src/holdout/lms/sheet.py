"""A table as people save it, which can be written back with a few cells changed."""

import csv
import io
import re
import unicodedata
import zipfile
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bs4 import UnicodeDammit

from holdout.errors import HoldoutError

MAX_MB = 50
MAX_ROWS = 100_000
_TITLE_ROWS = 30  # How far down the header may be.


@dataclass
class Sheet:
    path: Path
    rows: list[list[str]]
    saved_as: list[str] = field(default_factory=list)  # Each row's own text, in a text file.
    separator: str = ","
    encoding: str = "utf-8"
    byte_order_mark: bytes = b""
    header: int | None = None
    in_english: dict[int, str] | None = None  # The squashed headings of a translated sheet.

    @property
    def headings(self) -> list[str]:
        return [] if self.header is None else [" ".join(t.split()) for t in self.rows[self.header]]

    @property
    def body(self) -> range:
        return range(0 if self.header is None else self.header + 1, len(self.rows))

    def column(self, *names: str) -> int | None:
        """The column with the first of these headings that the sheet has."""
        headings = [
            squash(heading) if self.in_english is None else self.in_english.get(index, "")
            for index, heading in enumerate(self.headings)
        ]
        for name in names:
            if headings.count(name) > 1:
                heading = self.headings[headings.index(name)]
                raise HoldoutError(f"{self.path} has two columns named {heading!r}. Remove one.")
            if name in headings:
                return headings.index(name)
        return None

    def place(self, row: int) -> str:
        return f"{self.path}, row {row + 1}"

    def text(self, row: int, column: int | None) -> str:
        cells = self.rows[row]
        text = "" if column is None or column >= len(cells) else cells[column]
        return " ".join(unicodedata.normalize("NFC", text).replace("\u200b", "").split())

    def filled(
        self, column: int, values: Mapping[int, str | None], only: Sequence[int] | None = None
    ) -> bytes:
        """The sheet as CSV with `values` in their rows, and `only` these columns if that is given.

        A row whose value is None is left out. Rows that need no change keep their very bytes.
        """
        out, first = io.StringIO(), self.saved_as[self.header or 0] if self.saved_as else ""
        # Blackboard quotes every cell, and asks for the same in an upload.
        quoted = bool(self.headings) and first.count('"') == 2 * len(self.headings)
        for index, row in enumerate(self.rows):
            saved = self.saved_as[index] if self.saved_as else "\r\n"
            if (value := values.get(index)) is not None:
                row = [*(row + [""] * column)[:column], value, *row[column + 1 :]]
            elif index in values:
                continue
            elif self.saved_as and (only is None or index < (self.header or 0)):
                out.write(saved)
                continue
            if only is not None:
                row = [row[each] for each in only if each < len(row)]
            line = io.StringIO()
            csv.writer(
                line,
                delimiter=self.separator,
                quoting=csv.QUOTE_ALL if quoted else csv.QUOTE_MINIMAL,
            ).writerow(row)
            out.write(line.getvalue().removesuffix("\r\n") + saved[len(saved.rstrip("\r\n")) :])
        return self.byte_order_mark + out.getvalue().encode(self.encoding)


def squash(text: str) -> str:
    """Letters and digits alone, without case or accents."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", text).casefold())


def exactly(text: str) -> str:
    """Letters and digits alone, without case but with their accents."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFC", text).casefold())


Translator = Callable[[Sheet, int], dict[int, str] | None]


def read_sheet(path: Path, headings: Container[str], translate: Translator | None = None) -> Sheet:
    """The separator, worksheet and header row are those that show the most of `headings`.

    `translate` may give the English headings for a row that is a header in another language.
    """
    _check_size(path, path.stat().st_size)
    readings = _worksheets(path) if zipfile.is_zipfile(path) else _text_tables(path)
    best, most = readings[0], 0
    for sheet in readings:
        for index, row in enumerate(sheet.rows[:_TITLE_ROWS]):
            found = sum(squash(text) in headings for text in row)
            english = translate(sheet, index) if translate else None
            if (count := max(found, len(english or {}))) > most:
                best, most, sheet.header, sheet.in_english = sheet, count, index, english
    if len(best.rows) > MAX_ROWS:
        raise HoldoutError(f"{path} has more than {MAX_ROWS:,} rows.")
    return best


def _text_tables(path: Path) -> list[Sheet]:
    data = path.read_bytes()
    decoded = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
    text, encoding = decoded.unicode_markup or "", decoded.original_encoding or "utf-8"
    if "\0" in text:
        raise HoldoutError(f"{path} is not a text table. Save it as CSV or .xlsx.")
    mark = data[: len(data) - len(decoded.markup)]
    lines = io.StringIO(text, newline="").readlines()
    csv.field_size_limit(MAX_MB << 20)  # Moodle's sheet holds whole online-text answers.
    sheets = []
    for separator in ",;\t|":
        sheet, start = Sheet(path, [], [], separator, encoding, mark), 0
        reader = csv.reader(lines, delimiter=separator)
        for row in reader:
            sheet.rows.append(row)
            sheet.saved_as.append("".join(lines[start : reader.line_num]))
            start = reader.line_num
            if len(sheet.rows) > MAX_ROWS:
                break
        sheets.append(sheet)
    return sheets


def _worksheets(path: Path) -> list[Sheet]:
    import openpyxl  # Slow to import, and most rosters are CSV.

    try:
        with zipfile.ZipFile(path) as archive:
            _check_size(path, sum(entry.file_size for entry in archive.infolist()) // 4)
        book = openpyxl.load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True)
        for page in book:
            page.reset_dimensions()  # A stray format can claim a million rows.
        tables = [[[_shown(cell) for cell in row] for row in page.iter_rows()] for page in book]
    except (KeyError, ValueError, SyntaxError, OSError, zipfile.BadZipFile) as error:
        raise HoldoutError(
            f"{path} is not a readable workbook. Save it as CSV or .xlsx."
        ) from error
    return [Sheet(path, rows) for rows in tables]


def _shown(cell: Any) -> str:
    """A workbook keeps an id's leading zeros, and a mark's decimals, in the cell's format."""
    if isinstance(cell.value, int | float):
        if digits := re.fullmatch(r"(0+)(?:\.(0+))?", cell.number_format):
            text = f"{cell.value:0{len(digits[0])}.{len(digits[2] or '')}f}"
            if float(text) == cell.value:
                return text
        return f"{cell.value:.15g}"
    return "" if cell.value is None else str(cell.value)


def _check_size(path: Path, size: int) -> None:
    if size > MAX_MB << 20:
        raise HoldoutError(f"{path} is larger than {MAX_MB} MB, which no roster is.")
