"""The plan as one page, with no script and no request."""

from html import escape
from importlib.resources import files

from schedlint.advise.document import Block, Code, Fields, Items, Paragraph, Plan, Section, Table, Timeline, runs
from schedlint.advise.render.chart import LEGEND, figure
from schedlint.advise.timeline import charts
from schedlint.report.plain import printable

_MOST_JOBS_OPEN = 5
_MOST_LINES_OPEN = 45


def render(plan: Plan) -> str:
    style = files(__package__).joinpath("page.css").read_text(encoding="utf-8")
    links = "".join(f'<a href="#{section.key}">{_inline(section.title)}</a>' for section in plan.sections[1:])
    body = "\n".join(_section(section) for section in plan.sections)
    page = f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
<title>{escape(printable(plan.title).replace("`", ""))}</title>
<style>
{style}</style>
</head>
<body>
<header><h1>{_inline(plan.title)}</h1><nav aria-label="Sections">{links}</nav></header>
<main>
{body}
</main>
</body>
</html>
"""
    # The file then reads the same whatever encoding the shell saves it in.
    return page.encode("ascii", "xmlcharrefreplace").decode()


def _section(section: Section) -> str:
    parts, opened = [], 0
    jobs = [block for block in section.blocks if isinstance(block, Section) and _is_job(block)]
    for block in section.blocks:
        if isinstance(block, Section) and _is_job(block):
            is_open = len(jobs) <= _MOST_JOBS_OPEN or (opened < _MOST_JOBS_OPEN - 2 and not block.minor)
            parts += [*([LEGEND] if block is jobs[0] else []), _job(block, is_open)]
            opened += is_open
        else:
            parts.append(_block(block))
    heading = f"<h2>{_inline(section.title)}{_tag(section)}</h2>"
    return f'<section id="{section.key}" class="{section.tone or ""}">{heading}\n{"".join(parts)}</section>'


def _is_job(section: Section) -> bool:
    return any(isinstance(block, Timeline) for block in section.blocks)


def _job(section: Section, is_open: bool) -> str:
    summary = f"<summary><h3>{_inline(section.title)}{_tag(section)}</h3></summary>"
    body = "".join(map(_block, section.blocks))
    return f'<details class="job {section.tone}"{" open" if is_open else ""}>{summary}{body}</details>\n'


def _tag(section: Section) -> str:
    return f' <span class="tag">{_inline(section.tag)}</span>' if section.tag else ""


def _block(block: Block) -> str:
    if isinstance(block, Section):
        return f"<article><h3>{_inline(block.title)}{_tag(block)}</h3>{''.join(map(_block, block.blocks))}</article>\n"
    if isinstance(block, Paragraph):
        return f"<p>{_inline(block.text)}</p>\n"
    if isinstance(block, Items):
        return f"<ul>{''.join(f'<li>{_inline(item)}</li>' for item in block.items)}</ul>\n"
    if isinstance(block, Fields):
        pairs = "".join(f"<dt>{_inline(label)}</dt><dd>{_inline(text)}</dd>" for label, text in block.fields)
        return f"<dl>{pairs}</dl>\n"
    if isinstance(block, Table):
        head = "".join(f'<th scope="col">{_inline(cell)}</th>' for cell in block.head)
        rows = "".join(f"<tr>{''.join(f'<td>{_inline(cell)}</td>' for cell in row)}</tr>" for row in block.rows)
        return f'<div class="table"><table><thead><tr>{head}</tr></thead><tbody>{rows}</tbody></table></div>\n'
    if isinstance(block, Code):
        return _code(block)
    figures = "".join(map(figure, charts(block)))
    return f'<div class="charts">{figures}</div>\n' if figures else ""


def _code(block: Code) -> str:
    lines = [escape(printable(line)) for line in block.text.split("\n")]
    listing = '<pre tabindex="0"><code>' + "\n".join(lines) + "</code></pre>"
    if not block.path:
        return f"{listing}\n"
    caption = f"<summary><code>{escape(printable(block.path))}</code> ({len(lines)} lines)</summary>"
    return f'<details class="file"{" open" if len(lines) <= _MOST_LINES_OPEN else ""}>{caption}{listing}</details>\n'


def _inline(text: str) -> str:
    pieces = runs(printable(text))
    return "".join(f"<code>{escape(piece)}</code>" if is_code else escape(piece) for piece, is_code in pieces)
