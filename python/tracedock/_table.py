from __future__ import annotations

import html
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas

SHOWN_ROWS = 20


@dataclass(frozen=True, repr=False)
class Table:
    """The result of a query. Integers are exact, and NULL is None."""

    columns: list[str]
    rows: list[list[Any]]

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[list[Any]]:
        return iter(self.rows)

    def to_pandas(self) -> pandas.DataFrame:
        """A column of integers with NULLs gets the type Int64, since floats would round timestamps."""
        import pandas

        def series(index: int) -> pandas.Series:
            values = [row[index] for row in self.rows]
            types = {type(value) for value in values}
            if types == {int, type(None)}:
                return pandas.Series(values, dtype="Int64")
            rounds = float in types and any(isinstance(value, int) and abs(value) > 2**53 for value in values)
            return pandas.Series(values, dtype=object if rounds or not values else None)

        # By position, since SQL allows two columns of one name.
        frame = pandas.DataFrame({index: series(index) for index in range(len(self.columns))})
        frame.columns = self.columns
        return frame

    def __repr__(self) -> str:
        lines = [f"Table({self.columns}, {self._count()})", *map(repr, self.rows[:SHOWN_ROWS])]
        return "\n".join(lines + ["…"] * (len(self) > SHOWN_ROWS))

    def _repr_html_(self) -> str:
        def line(tag: str, cells: list[Any]) -> str:
            texts = (html.escape("NULL" if cell is None else str(cell)) for cell in cells)
            return "<tr>" + "".join(f"<{tag}>{text}</{tag}>" for text in texts) + "</tr>"

        body = "".join(line("td", row) for row in self.rows[:SHOWN_ROWS])
        count = f"The first {SHOWN_ROWS} of {self._count()}" if len(self) > SHOWN_ROWS else self._count()
        return f"<table><thead>{line('th', self.columns)}</thead><tbody>{body}</tbody></table><p>{count}</p>"

    def _count(self) -> str:
        return "1 row" if len(self) == 1 else f"{len(self):,} rows"
