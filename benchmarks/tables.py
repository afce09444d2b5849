"""Figures as Markdown."""

from collections.abc import Mapping
from typing import NamedTuple

Row = dict[str, str | float | None]


class Table(NamedTuple):
    rows: list[Row]
    decimals: int = 1

    @classmethod
    def of_columns(cls, first: str, columns: Mapping[str, Mapping[str, float]]) -> "Table":
        """From each column's figures by the name of their row. `first` heads the names."""
        names = dict.fromkeys(name for figures in columns.values() for name in figures)
        return cls(
            [{first: name, **{head: own.get(name) for head, own in columns.items()}} for name in names]
        )

    def markdown(self) -> str:
        columns = list(dict.fromkeys(column for row in self.rows for column in row))
        is_text = [any(isinstance(row.get(column), str) for row in self.rows) for column in columns]
        rule = "|" + "".join("---|" if text else "--:|" for text in is_text)
        lines = [columns, *([self._cell(row.get(column)) for column in columns] for row in self.rows)]
        header, *body = (f"| {' | '.join(line)} |" for line in lines)
        return "\n".join([header, rule, *body]) + "\n"

    def _cell(self, value: str | float | None) -> str:
        if isinstance(value, float):
            return f"{value:,.{self.decimals}f}"
        return "" if value is None else str(value)
