"""Build the blocks of an A4 document, and render them with the template `document.typ`. None blocks are omitted."""

from collections.abc import Iterable, Sequence
from typing import Any

from headscarp.progress import SILENT, Progress
from headscarp.tables import CellValue, Table
from headscarp_backend.features.exports.typesetting import compile_template

type PdfBlock = dict[str, Any]
"""One element of a document. Its `kind` selects a branch of `render-block` in `document.typ`."""


def render_pdf(
    title: str,
    footer: str,
    blocks: Sequence[PdfBlock | None],
    progress: Progress = SILENT,
    *,
    single_page: bool = False,
    allow_install: bool = True,
) -> bytes:
    """Render `blocks` as an A4 PDF with the metadata `title`, and with `footer` on each page.

    With `single_page`, the content is scaled down to fit on one page. `allow_install` is as for `compile_template`.
    """
    document = {
        "title": title,
        "footer": footer,
        "has_page_numbers": not single_page,
        "blocks": [build_page(blocks)] if single_page else _drop_missing(blocks),
    }
    return compile_template("document.typ", document, progress, allow_install=allow_install)


def build_page(blocks: Sequence[PdfBlock | None]) -> PdfBlock:
    """Build one page of `blocks`, which are scaled down if they do not fit."""
    return {"kind": "page", "blocks": _drop_missing(blocks)}


def build_title(text: str, subtitle: str) -> PdfBlock:
    """Build the document's title `text`, with `subtitle` below it."""
    return {"kind": "title", "text": text, "subtitle": subtitle}


def build_heading(text: str, level: int = 1) -> PdfBlock:
    """Build the heading `text`, at `level` 1 for a section or 2 for a subsection."""
    return {"kind": "heading", "text": text, "level": level}


def build_paragraph(text: str, *, small: bool = False, is_sticky: bool = False) -> PdfBlock:
    """Build a paragraph of `text`. With `small`, it is set as a note in smaller, grey type.

    With `is_sticky`, it stays on the same page as the next block.
    """
    return {"kind": "paragraph", "text": text, "small": small, "is_sticky": is_sticky}


def build_bullet_list(texts: Iterable[str]) -> PdfBlock | None:
    """Build a list with one bullet for each of `texts`, or return None if there are none."""
    items = list(texts)
    return {"kind": "bullets", "items": items} if items else None


def build_definition_list(pairs: Iterable[tuple[str, str | None]]) -> PdfBlock:
    """Build a list of the labels and values in `pairs`. A pair whose value is empty or None is omitted."""
    return {"kind": "definitions", "pairs": [(label, value) for label, value in pairs if value]}


def build_columns(left: Sequence[PdfBlock | None], right: Sequence[PdfBlock | None], left_fraction: float) -> PdfBlock:
    """Build two columns, of which `left` takes `left_fraction` of the width and `right` takes the rest."""
    return {
        "kind": "columns",
        "left": _drop_missing(left),
        "right": _drop_missing(right),
        "left_fraction": left_fraction,
    }


def build_table(
    columns: Sequence[str],
    rows: Iterable[Sequence[CellValue]],
    colors: Sequence[str] = (),
    *,
    text_columns: Sequence[int] = (0,),
) -> PdfBlock:
    """Build a table of `rows` under the headers `columns`. The first rows each get a swatch from `colors`.

    The columns at the indices `text_columns` are left-aligned, and the last of them takes the remaining width.
    """
    row_texts = [[_format_cell(cell) for cell in row] for row in rows]
    return {"kind": "table", "columns": columns, "rows": row_texts, "colors": colors, "text_columns": text_columns}


def build_table_section(table: Table, max_rows: int) -> list[PdfBlock | None]:
    """Build a heading, the first `max_rows` rows of `table`, and a note that counts any omitted rows."""
    text_columns = [
        index for index in range(len(table.columns)) if any(isinstance(row[index], str) for row in table.rows)
    ]
    columns = [name.replace("_", " ") for name in table.columns]
    blocks: list[PdfBlock | None] = [
        build_heading(table.title, 2),
        build_table(columns, table.rows[:max_rows], text_columns=text_columns or [0]),
    ]
    omitted_count = len(table.rows) - max_rows
    if omitted_count > 0:
        blocks.append(build_paragraph(f"The other {omitted_count:,} rows are in the table “{table.name}”.", small=True))
    return blocks


def _format_cell(cell: CellValue) -> str:
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    if isinstance(cell, float):
        return f"{cell:,.0f}" if abs(cell) >= 1000 else f"{cell:.3f}"
    return "" if cell is None else str(cell)


def _drop_missing(blocks: Sequence[PdfBlock | None]) -> list[PdfBlock]:
    return [block for block in blocks if block]
