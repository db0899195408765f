"""Messages that wait, hidden, for an explorer to send them along their edges."""

import numpy as np

from . import inputs, palette
from .inputs import Numbers
from .strokes import Canvas
from .svg import PAPER, box, circle, number, tag, text, text_width, xy

# In one round. Past the first count the values are not written, and past the second only the largest travel.
MAX_WRITTEN = 7
MAX_SENT = 100


def messages_markup(canvas: Canvas, given: Numbers, paired: set[tuple[int, int]]) -> str:
    """`given` is `[nodes, nodes]` or `[rounds, nodes, nodes]`, indexed [receiver, sender]."""
    count = len(canvas.centres)
    shape = (None, count, count)[inputs.to_numpy(given).ndim != 3 :]
    rounds = inputs.numbers(given, "the messages", *shape).reshape(-1, count, count)
    markup = ""
    for at, values in enumerate(rounds):
        sizes = np.abs(values) / (np.abs(values).max() or 1)
        sent = sorted(np.argwhere(sizes > 1e-6).tolist(), key=lambda pair: -sizes[*pair])[:MAX_SENT]
        # Ones only say which way something goes.
        written = len(sent) <= MAX_WRITTEN and not np.isin(values, (0, 1)).all()
        for receiver, sender in sent:
            value = float(values[receiver, sender])
            radius = canvas.radius * (0.2 + 0.35 * sizes[receiver, sender] ** 0.5)
            route = canvas.journey(sender, receiver, (sender, receiver) in paired)
            markup += tag(
                "g",
                _parcel(value, radius, written),
                data_round=at,
                data_to=receiver,
                data_route=" ".join(map(xy, route)),
                visibility="hidden",
            )
    return tag("g", markup, pointer_events="none", aria_hidden="true")


def _parcel(value: float, radius: float, written: bool) -> str:
    colour, edge = palette.NEGATIVE if value < 0 else palette.POSITIVE, f"stroke:{PAPER}"
    if not written:
        return circle(0, radius, fill=colour, style=edge)
    words = number(value, 2)
    half = complex(text_width(words) / 2 + 5, 9)
    return box(-half, half, rx=9, fill=colour, style=edge) + text(words, 0, fill="#fff", font_weight=600)
