"""The plan in Markdown, to paste into a ticket."""

import re
from collections.abc import Iterator, Sequence

from schedlint.advise.document import Block, Code, Fields, Items, Paragraph, Plan, Section, Table, brief, code, runs
from schedlint.report.plain import printable

# Besides Markdown's own marks, those that a tracker reads as a mention, a reference, an emoji or a formula.
_SPECIAL = re.compile(r"[\\`*_\[\]<>|~&#@$!]|^[-+=]|(?<=\d)[.)](?= )|:(?=[\w/])|(?<=www)\.")


def render(plan: Plan) -> str:
    parts = [f"# {_inline(plan.title)}", *(part for section in plan.sections for part in _section(section, 2))]
    return "\n\n".join(parts) + "\n"


def _section(section: Section, level: int) -> Iterator[str]:
    yield f"{'#' * level} {_inline(_title(section))}"
    for block in (*section.blocks, brief(section.blocks)):
        if isinstance(block, Section):
            yield from () if block.minor else _section(block, level + 1)
        elif text := _block(block):
            yield text


def _title(section: Section) -> str:
    return f"{section.title}: {section.tag}" if section.tag else section.title


def _block(block: Block) -> str:
    if isinstance(block, Paragraph):
        return _inline(block.text)
    if isinstance(block, Items):
        return "\n".join(f"- {_inline(item)}" for item in block.items)
    if isinstance(block, Fields):
        return "\n".join(f"- {f'**{label}:** ' if label else ''}{_inline(text)}" for label, text in block.fields)
    if isinstance(block, Table):
        return "\n".join([_row(block.head), "|" + "---|" * len(block.head), *map(_row, block.rows)])
    if isinstance(block, Code):
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", block.text))])
        text = "\n".join(map(printable, block.text.split("\n")))
        caption = f"{_inline(code(block.path))}\n\n" if block.path else ""
        return f"{caption}{fence}{block.language}\n{text}\n{fence}"
    return ""


def _row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(_inline(cell, in_table=True) for cell in cells)} |"


def _inline(text: str, in_table: bool = False) -> str:
    parts: list[str] = []
    for piece, is_code in runs(printable(text)):
        if not is_code:
            parts.append(_SPECIAL.sub(lambda found: f"\\{found[0]}", piece))
            continue
        # Two spans that touch would read as one run of backticks, and let what is between them out.
        gap = " " if parts and parts[-1].endswith("`") else ""
        parts.append(gap + "`" + (piece.replace("|", r"\|") if in_table else piece) + "`")
    return "".join(parts)
