"""Running pages without a browser, and reading what they drew."""

import html
import json
import re

from streamlit.components.v2.component_manager import BidiComponentManager
from streamlit.testing.v1 import AppTest, local_script_runner

from app.address import parse
from ptm_core.cli.commands.serve import app_script

_COMPONENTS = BidiComponentManager()


def _await_script(runner, timeout):
    """AppTest looks every millisecond, and each look takes the interpreter from the page."""
    runner._script_thread.join(timeout)
    _poll(runner, timeout)


_poll = local_script_runner.require_widgets_deltas
local_script_runner.require_widgets_deltas = _await_script


def run_page(address):
    """The app at `address`, after its first run."""
    page, parameters = parse(address)
    app = AppTest.from_file(str(app_script()), default_timeout=120)
    app._bidi_component_manager = _COMPONENTS  # or each AppTest scans every installed package
    app.switch_page(f"../pages/{page}.py")
    app.query_params.update(parameters)
    return checked(app.run())


def checked(app):
    """`app`, unless its last run met an error that is not the user's."""
    assert not app.exception, app.exception
    assert not _paragraphs(app, "ptm-note error ptm-unexpected"), "a view failed: see the log"
    return app


def figures(app):
    """The data of each figure and table, by name."""
    return {data["name"]: data for data in pictures(app)}


def pictures(app):
    """The same in order, for pages that embed several views."""
    sent = (element.proto.bytes for element in app.get("bidi_component"))
    return [json.loads(data) for data in sent if data]


def rows(app, figure="figure"):
    """The rows of a token figure, each with a "label" and "chips"."""
    return [row for block in figures(app)[figure]["blocks"] for row in block]


def chips(app, row=0, figure="figure"):
    return [chip["text"] for chip in rows(app, figure)[row]["chips"]]


def notes(app, kind=""):
    """The text of each note, or of each of one kind, such as "error"."""
    return _paragraphs(app, f"ptm-note {kind}")


def captions(app):
    return _paragraphs(app, "ptm-caption")


def _paragraphs(app, classes):
    pattern = re.compile(f'<p class="{classes}[^>]*>(.*?)</p>', re.DOTALL)
    bodies = (element.proto.body for element in app.get("html"))
    return [html.unescape(p) for b in bodies if pattern.match(b) for p in pattern.findall(b)]


def widget(app, kind, name):
    """The widget of a parameter, as in ``widget(app, "slider", "prefix")``."""
    found = _named(app, kind, name) or _named(unfolded(app, "more"), kind, name)
    (only,) = found
    return only


def frame(app):
    """The key and the data of the page's tabs and tools."""
    (found,) = (e.proto for e in app.get("bidi_component") if e.proto.component_name == "ptm_frame")
    return found.id.split("-", 2)[2], json.loads(found.json)


def press(app, *presses):
    """`app` after presses on its frame, as in ``press(app, ("view", "cost"))``."""
    key, data = frame(app)
    numbered = [[number, *each] for number, each in enumerate(presses, data["heard"] + 1)]
    app.session_state[key] = {"presses": numbered}
    return checked(app.run())


def _named(app, kind, name):
    return [w for w in app.get(kind) if name in (w.key or "").split("/")[2:]]


def unfolded(app, kind):
    """`app` with its "more" popovers, or its lazy "fold"s, open."""
    for key in list(app.session_state):
        if kind in key.split("/")[2:3]:
            app.session_state[key] = True
    return checked(app.run())
