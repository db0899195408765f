"""Draws a listing: the student's lines on the left, and what each produced on the right."""

from html import escape

from gnn_kit.checks.listing import Line, Listing, Value
from gnn_kit.display.palette import GREEN, RED

_CELL = (
    "padding:3px 8px;border:0;border-top:1px solid #8883;text-align:left;vertical-align:top;background:none;"
)
_CODE = "font-family:var(--jp-code-font-family,monospace);font-size:12px;line-height:1.4;"
_KEY = (
    "✓ marks a value that our solution also reaches on its way. "
    "A value without it may be wrong, or may only belong to another way."
)


def listing_html(listing: Listing) -> str:
    rows = "".join(_row(line, listing.operands) for line in listing.lines)
    return (
        f'<div style="opacity:.7;font-size:12px;margin:4px 0">{_KEY}</div><div style="overflow-x:auto">'
        '<table class="gnn-listing" style="border-collapse:collapse;table-layout:auto;margin:0;color:inherit">'
        f"{rows}</table></div>"
    )


def _row(line: Line, operands: tuple[Value, ...]) -> str:
    values = operands if line.stopped else line.passes[0] if line.passes else ()
    produced = "".join(map(_value, values))
    if line.stopped:
        produced = f'<div style="color:{RED};font-weight:600">✗ stopped here{", with" * bool(values)}</div>{produced}'
    elif produced and line.runs > 1:
        produced += f'<div style="opacity:.7">in pass {line.first_pass}</div>'
    tint = f"{RED}22" if line.stopped else "none"
    return (
        f'<tr style="background:{tint}"><td style="{_CELL}{_CODE}opacity:.6;white-space:nowrap">{line.number}</td>'
        f'<td style="{_CELL}{_CODE}white-space:pre-wrap;min-width:16em">{escape(line.text)}</td>'
        f'<td style="{_CELL}{_CODE}white-space:pre">{produced}</td></tr>'
    )


def _value(value: Value) -> str:
    tick = f'<span style="color:{GREEN};font-weight:700">✓</span> ' if value.ticked else "  "
    numbers = (
        "".join(f"\n  {row}" for row in value.text.split("\n")) if "\n" in value.text else f"  {value.text}"
    )
    return (
        f'<div>{tick}<b>{escape(value.name)}</b> <span style="opacity:.7">{escape(value.form)}</span>'
        f"{escape(numbers)}</div>"
    )
