"""Tables of text, for the terminal, for HTML and for Markdown."""

import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

_UNLIMITED_WIDTH = 10_000


@dataclass(frozen=True)
class Table:
    """A titled grid of text, with a note below it."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    labels: int = 1
    """How many columns hold names. The rest hold figures, and align to the right."""

    def print(self) -> None:
        """Write it to standard output."""
        from rich import box
        from rich.console import Console
        from rich.table import Table as Grid

        width = None if sys.stdout.isatty() else _UNLIMITED_WIDTH
        console = Console(markup=False, emoji=False, highlight=False, width=width)
        grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for column, name in enumerate(self.header):
            grid.add_column(name, justify="left" if column < self.labels else "right", overflow="fold")
        for row in self.rows:
            grid.add_row(*row)
        console.print(self.title, style="bold")
        console.print(grid)
        console.print(self.note + "\n" * bool(self.note), style="dim")

    def html(self) -> str:
        """A heading and a table, with all text escaped."""

        def line(cells: Sequence[str], tag: str) -> str:
            starts = [f'<{tag} class="name">'] * self.labels + [f"<{tag}>"] * (len(cells) - self.labels)
            return "".join(
                f"{start}{escape(cell)}</{tag}>" for start, cell in zip(starts, cells, strict=True)
            )

        # A row with an empty first cell continues the one above.
        body = "\n".join(f"<tr{' class=first' * bool(row[0])}>{line(row, 'td')}</tr>" for row in self.rows)
        return (
            f"<h2>{escape(self.title)}</h2>\n<div class=scroll><table>\n"
            f"<thead><tr>{line(self.header, 'th')}</tr></thead>\n<tbody>{body}</tbody></table></div>\n"
            + f"<p class=note>{escape(self.note)}</p>"
            * bool(self.note)
        )

    def markdown(self) -> str:
        """A heading and a pipe table."""

        def line(cells: Sequence[str]) -> str:
            return "| " + " | ".join(re.sub(r"[\\|<]", r"\\\g<0>", cell) for cell in cells) + " |"

        rule = ["---"] * self.labels + ["--:"] * (len(self.header) - self.labels)
        grid = "\n".join(map(line, [self.header, rule, *self.rows]))
        return "\n\n".join(filter(None, [f"### {self.title}", grid, self.note])) + "\n"
