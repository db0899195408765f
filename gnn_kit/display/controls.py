"""An explorer's controls.

Each has a setting, the plain value that its HTML input holds, and reads it as the argument for the view.
"""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any, TypeAlias

from .svg import tag

Setting: TypeAlias = Any
MAX_BUTTONS = 5


class Control(ABC):
    label: str

    @abstractmethod
    def initial(self) -> Setting: ...

    @abstractmethod
    def html(self, label: str, setting: Setting) -> str: ...

    def argument(self, setting: Setting) -> Any:
        return setting

    def shown(self, setting: Setting) -> str:
        """The setting in words."""
        return str(self.argument(setting))


def _labelled(label: str, markup: str) -> str:
    return tag("label", tag("span", escape(label), class_="gnn-label") + markup)


@dataclass(frozen=True)
class Slider(Control):
    """A number, which starts at `value` or else at `min`. It is an int if `min` and `step` are."""

    min: float
    max: float
    step: float = 1
    value: float | None = None
    label: str = ""

    def __post_init__(self) -> None:
        if self.step <= 0 or not self.min <= self.initial() <= self.max:
            raise ValueError(f"A slider needs min <= value <= max and a positive step: {self}")

    def initial(self) -> Setting:
        return self.min if self.value is None else self.value

    def argument(self, setting: Setting) -> float:
        return int(setting) if isinstance(self.min + self.step, int) else float(setting)

    def html(self, label: str, setting: Setting) -> str:
        # As strings, since `tag` rounds floats.
        low, high, step, value = (f"{item:.12g}" for item in (self.min, self.max, self.step, setting))
        slider = tag("input", type="range", min=low, max=high, step=step, value=value, aria_label=label)
        return _labelled(label, slider) + tag("output", value)


@dataclass(frozen=True)
class Choice(Control):
    """One of several options. With a mapping, the reader sees the keys and the view gets the values.

    `resets` names the controls that go back to their first setting when this one changes.
    """

    options: Sequence[Any] | Mapping[Any, Any]
    value: Any = None
    label: str = ""
    resets: Sequence[str] = ()

    def __post_init__(self) -> None:
        if not self.options or (self.value is not None and self.value not in self.options):
            raise ValueError(f"A choice needs options, and its value should be one of them: {self}")

    def initial(self) -> Setting:
        return 0 if self.value is None else list(self.options).index(self.value)

    def argument(self, setting: Setting) -> Any:
        return list(self.options.values() if isinstance(self.options, Mapping) else self.options)[setting]

    def shown(self, setting: Setting) -> str:
        return str(list(self.options)[setting])

    def html(self, label: str, setting: Setting) -> str:
        names = [escape(str(option)) for option in self.options]
        if len(names) > MAX_BUTTONS or sum(map(len, names)) > 60:
            options = (
                tag("option", name, value=at, selected="" if at == setting else None)
                for at, name in enumerate(names)
            )
            return _labelled(label, tag("select", "".join(options), aria_label=label))
        buttons = "".join(
            tag("button", name, value=at, aria_pressed=str(at == setting).lower())
            for at, name in enumerate(names)
        )
        group = tag("span", buttons, class_="gnn-segments", role="group", aria_label=label)
        return tag("span", escape(label), class_="gnn-label") + group


@dataclass(frozen=True)
class Toggle(Control):
    """True or False."""

    value: bool = False
    label: str = ""

    def initial(self) -> Setting:
        return self.value

    def shown(self, setting: Setting) -> str:
        return "on" if setting else "off"

    def html(self, label: str, setting: Setting) -> str:
        return tag("label", tag("input", type="checkbox", checked="" if setting else None) + escape(label))


@dataclass(frozen=True)
class Stepper(Choice):
    """Previous, next and play, through options such as `range(5)` or the names of stages."""

    def html(self, label: str, setting: Setting) -> str:
        names = json.dumps([str(option) for option in self.options])
        last = len(self.options) - 1
        slider = tag(
            "input", type="range", min=0, max=last, value=setting, data_names=names, aria_label=label
        )
        buttons = "".join(
            tag("button", face, data_step=step, aria_label=f"{action}: {label}")
            for face, step, action in (
                ("‹", -1, "Previous"),
                ("Play", "play", "Play or pause"),
                ("›", 1, "Next"),
            )
        )
        return (
            tag("span", escape(label), class_="gnn-label")
            + tag("span", buttons, class_="gnn-segments")
            + slider
            + tag("output", escape(self.shown(setting)))
        )


@dataclass(frozen=True)
class Text(Control):
    """A line of text."""

    value: str = ""
    label: str = ""

    def initial(self) -> Setting:
        return self.value

    def html(self, label: str, setting: Setting) -> str:
        return _labelled(label, tag("input", type="text", value=setting, maxlength=200, spellcheck="false"))


@dataclass(frozen=True)
class Button(Control):
    """The number of presses so far, which makes a good seed for "draw again"."""

    label: str = ""

    def initial(self) -> Setting:
        return 0

    def html(self, label: str, setting: Setting) -> str:
        return tag("button", escape(label), data_presses=setting)
