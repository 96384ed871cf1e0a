"""A report as one self-contained page, and as text for the terminal."""

import base64
import html
import io
from collections.abc import Iterable, Sequence
from pathlib import Path

from matplotlib.figure import Figure

STYLE = """body{font:16px/1.45 system-ui,sans-serif;max-width:70rem;margin:2rem auto;padding:0 1rem;color:#17232a}
table{border-collapse:collapse}td,th{padding:.25rem .8rem;border-bottom:1px solid #cdd6db;text-align:left}
img{max-width:100%}"""


class Report:
    def __init__(self, title: str) -> None:
        self._page = [f"<!doctype html><meta charset=utf-8><title>{html.escape(title)}</title><style>{STYLE}</style>"]
        self._page.append(f"<h1>{html.escape(title)}</h1>")
        self._text: list[str] = []

    def section(self, title: str, words: str = "") -> None:
        self._page.append(f"<h2>{html.escape(title)}</h2><p>{html.escape(words)}</p>")
        self._text += ["", f"## {title}", words, ""]

    def table(self, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        cells = [[str(cell) for cell in row] for row in rows]
        lines = [_row("th", header), *(_row("td", row) for row in cells)]
        self._page.append(f"<table>{''.join(lines)}</table>")
        self._text += [f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *cells)] + [""]

    def figure(self, figure: Figure, description: str) -> None:
        png = io.BytesIO()
        figure.savefig(png, format="png", dpi=90)
        source = f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
        self._page.append(f'<p><img alt="{html.escape(description)}" src="{source}"></p>')

    def write(self, path: Path) -> str:
        """Writes the page and returns the text."""
        path.write_text("\n".join(self._page), encoding="utf-8")
        return "\n".join([*self._text, "", f"The report, with its plots: {path}"])


def _row(tag: str, cells: Sequence[str]) -> str:
    return "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in cells) + "</tr>"
