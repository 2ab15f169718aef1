"""What a page shows, read in two ways: from Chromium, and from a new session at its address.

The new session is asked over Streamlit's socket, at a tenth of the cost of loading the page.
"""

import html
import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlencode, urlsplit

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import connect

_ON_SCREEN = Path(__file__).with_name("on_screen.js").read_text(encoding="utf-8")
_BOUND = re.compile(r"-[a-z]+-(.+)-(?:en|zh)-bound(?:-[0-9a-f]+)?")
_TAGS = re.compile(r"<style>.*?</style>|<[^>]*>", re.DOTALL)
_VALUES = {
    "slider": lambda w: w.value[0],
    "number_input": lambda w: w.value if w.HasField("value") else None,
    "checkbox": lambda w: w.value,
    "text_input": lambda w: w.value,
    "text_area": lambda w: w.value,
    "selectbox": lambda w: w.raw_value,
    "multiselect": lambda w: list(w.raw_values),
    "radio": lambda w: [list(w.options).index(w.raw_value)],
    "button_group": lambda w: [i for i, o in enumerate(w.options) if o.content in w.raw_values],
}


@dataclass
class Shown:
    """Controls, figures and charts by key, and the words between them."""

    controls: dict = field(default_factory=dict)
    figures: dict = field(default_factory=dict)
    charts: dict = field(default_factory=dict)
    words: list = field(default_factory=list)
    frame: dict = field(default_factory=dict)  # the view and the language that are lit
    # Only a new session knows these.
    widgets: dict = field(default_factory=dict)  # the kind and the message of each control
    popovers: dict = field(default_factory=dict)  # their ids
    folded: dict = field(default_factory=dict)  # controls out of sight, with their fold's label
    # Only Chromium knows these.
    open: str | None = None  # a popover's key
    folds: list = field(default_factory=list)  # the labels of the open ones
    faults: list = field(default_factory=list)

    def differences(self, fresh):
        found = list(self.faults)
        for part in ("controls", "figures", "charts", "frame"):
            ours, theirs = getattr(self, part), getattr(fresh, part)
            for key in sorted(ours.keys() | theirs.keys()):
                if ours.get(key) != theirs.get(key):
                    found.append(f"{key}: {_contrast(ours.get(key), theirs.get(key))}")
        if self.words != fresh.words:
            found.append(f"words: {_contrast(self.words, fresh.words)}")
        return found


def _contrast(ours, theirs):
    """From a little before the place where they part."""
    ours, theirs = repr(ours), repr(theirs)
    same = next((i for i, (a, b) in enumerate(zip(ours, theirs, strict=False)) if a != b), 0)
    part = slice(max(same - 40, 0), same + 120)
    return f"the page has {ours[part]} but its address gives {theirs[part]}"


def parameter(key):
    """The name that `controls.bound` was given, if it made this key."""
    return match[1] if (match := _BOUND.fullmatch(key)) else None


def _figure(data):
    drawn = json.loads(data)
    drawn.pop("heard", None)  # the last click
    if drawn["kind"] == "tokens":
        drawn.pop("svg", None)
    return drawn


def _frame(data):
    lit = {"view": data["view"]} if data.get("tabs") else {}
    return lit | {"language": data["language"]} if "tabs" in data else {}


def _chart(traces):
    packed = ((trace.get(axis) for axis in "xyz") for trace in traces)
    return [[v["bdata"] if isinstance(v, dict) else v for v in values] for values in packed]


def _words(paragraphs):
    return [words for each in paragraphs if (words := " ".join(each.split()))]


def _rounded(value):
    return round(value, 9) if isinstance(value, float) else value


def on_screen(page):
    seen = page.evaluate(_ON_SCREEN)
    return Shown(
        {key: _rounded(value) for key, value in seen["controls"].items() if parameter(key)},
        {key: _figure(data) for key, data in seen["figures"].items()},
        {key: _chart(json.loads(data)) for key, data in seen["charts"].items()},
        sorted(_words(seen["words"])),
        dict(control.split("/") for control in seen["lit"]),
        open=seen.get("open"),
        folds=seen["folds"],
        faults=seen["faults"],
    )


def _key(element_id):
    """As Streamlit writes it in the element's class."""
    return re.sub(r"[^\w-]", "-", element_id.split("-", 2)[2], flags=re.ASCII)


def _deltas(lab, parameters, popover):
    """What one run of a new session of this visitor draws, by place."""
    request = BackMsg()
    request.rerun_script.page_name = urlsplit(lab.page.url).path.strip("/")
    request.rerun_script.query_string = urlencode(parameters)
    if popover:
        request.rerun_script.widget_states.widgets.add(id=popover, bool_value=True)
    drawn = {}
    with connect(
        f"ws{lab.site.removeprefix('http')}/_stcore/stream",
        additional_headers={"Cookie": lab.page.evaluate("document.cookie")},
        proxy=None,
        max_size=None,
        open_timeout=120,
        ping_interval=None,
    ) as socket:
        socket.send(request.SerializeToString())
        while True:
            message = ForwardMsg.FromString(socket.recv(300))
            if message.HasField("delta") and not message.delta.HasField("new_transient"):
                drawn[tuple(message.metadata.delta_path)] = message.delta
            elif message.HasField("script_finished"):
                if message.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN:
                    return dict(sorted(drawn.items()))
                drawn.clear()


def fresh(lab, parameters, popover=None, folds=()):
    """The open page with these parameters, the popover of that id open, and those folds."""
    shown, closed, paragraphs = Shown(), {}, []
    for place, delta in _deltas(lab, parameters, popover).items():
        block, kind = delta.add_block, delta.new_element.WhichOneof("type")
        if block.HasField("popover"):
            shown.popovers[_key(block.popover.id)] = block.popover.id
            if block.popover.id != popover:
                closed[place] = None
        elif block.HasField("expandable"):
            label = re.sub(r"\\(.)", r"\1", block.expandable.label)  # Markdown, as it is shown
            closed |= {} if label in folds else {place: label}
        element = kind and getattr(delta.new_element, kind)
        control = kind in _VALUES and parameter(_key(element.id)) and _key(element.id)
        if above := [label for at, label in closed.items() if place[: len(at)] == at]:
            shown.folded |= {control: above[0]} if control else {}
        elif control:
            shown.controls[control] = _rounded(_VALUES[kind](element))
            shown.widgets[control] = (kind, element)
        elif kind == "bidi_component" and element.bytes:
            shown.figures[_key(element.id)] = _figure(element.bytes)
        elif kind == "bidi_component" and element.component_name == "ptm_frame":
            shown.frame = _frame(json.loads(element.json))
        elif kind == "plotly_chart":
            shown.charts[_key(element.id)] = _chart(json.loads(element.spec)["data"])
        elif kind == "html":
            paragraphs.append(html.unescape(_TAGS.sub("", element.body)))
    shown.words = sorted(_words(paragraphs))
    return shown
