"""How the lines of a text file split into cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from pipeline.portable.errors import ConfigError

from .limits import MAX_LINE_BYTES
from .names import fold
from .spellings import is_value

SPACES = " "
WIDE_SPACES = "  "  # columns two or more spaces apart, whose cells may hold single spaces
_NO_SEPARATOR = "\x1f"
_NAMED = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "pipe": "|"} | dict.fromkeys(
    ("space", "spaces", "whitespace", "\\s+"), SPACES
)
_ALIGNED_CELL = {
    SPACES: re.compile(r'"((?:[^"]|"")*)"(?!\S)|(\S+)'),
    WIDE_SPACES: re.compile(r'"((?:[^"]|"")*)"(?!\S)|(\S+(?: \S+)*)'),
}
# Signs that a cell is really several cells, or still has its quotes.
_UNSPLIT = re.compile(r"""[,;\t|]|\d\s+-?\d|\s\s|^['"]|\\|"$""")


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str = '"'
    escape: str | None = None

    @property
    def aligned(self) -> bool:
        return self.separator in _ALIGNED_CELL

    def records(self, lines: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
        """Each record with the line that it starts on. Empty lines are not records."""
        if self.aligned:
            for number, line in enumerate(lines, 1):
                if cells := _ALIGNED_CELL[self.separator].findall(line):
                    yield number, [bare or quoted.replace('""', '"') for quoted, bare in cells]
            return
        csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))
        reader = csv.reader(
            lines,
            delimiter=self.separator,
            quotechar=self.quote,
            escapechar=self.escape,
            skipinitialspace=True,
        )
        number = 1
        for record in reader:
            if record:
                yield number, record
            number = reader.line_num + 1


def find_dialect(lines: Sequence[str], separator: str | None, names: Sequence[str]) -> Dialect:
    """The dialect that splits these first lines best. `names` are columns to expect."""
    text = "".join(lines)
    if separator is not None:
        separators = [_NAMED.get(separator.lower(), separator)]
        if len(separators[0]) != 1 or separators[0] in "\"'\\\r\n":
            raise ConfigError(
                f"dataset.separator is {separator!r}. "
                "Use one character, or comma, semicolon, tab, pipe or space."
            )
    elif declared := re.match(r'"?sep=([,;\t|:])"?\n', text, re.IGNORECASE):
        separators = [declared[1]]
    else:
        separators = [mark for mark in (*"\t;,|", SPACES, WIDE_SPACES) if mark in text]
        separators.append(_NO_SEPARATOR)
    quotes = ['"', "'"] if re.search(r"(?m)(?:^|[,;\t|] ?)'.{0,200}'(?:$|[,;\t|])", text) else ['"']
    escapes = [None, "\\"] if '\\"' in text else [None]
    body = [line for line in lines if not line.startswith(("# ", "#\n", "```"))] or lines
    choices = [Dialect(*each) for each in product(separators, quotes, escapes)]
    return max(choices, key=lambda dialect: _fitness(dialect, body, names))


def _fitness(dialect: Dialect, lines: Sequence[str], names: Sequence[str]) -> float:
    """High where records are equally long, cells look whole and the expected names appear."""
    records = [record for _, record in dialect.records(lines) if any(map(str.strip, record))]
    if not records:
        return 0
    lengths = Counter(map(len, records))
    width = max(lengths, key=lambda length: (length > 1, lengths[length], length))
    if width == 1 and dialect.separator != _NO_SEPARATOR:
        return 0
    words = {fold(name) for name in names if not name.isdigit()}
    named = any(
        fold(cell) in words for record in records[:20] if len(record) == width for cell in record
    )
    if width == 1:
        return 0.45 + named
    cells = [cell.strip() for record in records[-20:] for cell in record[:50]]
    if dialect.aligned and width == 2 and not (named or any(map(is_value, cells))):
        return 0  # one column of names such as New York
    whole = sum(not _UNSPLIT.search(cell) or is_value(cell) for cell in cells) / len(cells)
    regular = (lengths[width] + len(records) - lengths[1]) / 2 / len(records)
    fitness = regular * (1 + whole) / 2
    # Spaces also occur within cells, so they need stronger evidence.
    return (fitness + named) * (0.8 if dialect.aligned else 1)
