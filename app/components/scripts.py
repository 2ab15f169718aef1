"""Components' scripts, as files that a browser fetches once and keeps.

Streamlit would send a component's whole script again with every change to its data: 34 kB beside
a picture of 5. So it is given one line, which imports the rest from our own route.
"""

from hashlib import sha256

import streamlit as st
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from streamlit.components.v2.types import ComponentRenderer

from app.server import base_path

_FOLDER = "scripts"
# The address is relative, like those of Streamlit's own scripts, and so holds behind any proxy.
# A browser remembers an import that failed, so the second try has another address.
_LOADER = """const url = new URL("%s", document.baseURI).href;
export default async (component) =>
  (await import(url).catch(() => import(`${url}?again=${Date.now()}`))).default(component);"""
_HEADERS = {
    "Cache-Control": "public, max-age=31536000, immutable",  # a file's name has its hash
    "Access-Control-Allow-Origin": "*",  # a sandboxed frame has no origin
}

_files: dict[str, bytes] = {}


def component(name: str, script: str, *, isolate_styles: bool = True) -> ComponentRenderer:
    """Register a component whose `script` is a module with a default export."""
    code = script.encode()
    file = f"{name}.{sha256(code).hexdigest()[:12]}.js"
    _files[file] = code
    loader = _LOADER % f"{_FOLDER}/{file}"
    return st.components.v2.component(name, js=loader, isolate_styles=isolate_styles)


def route() -> Route:
    return Route(f"{base_path()}/{_FOLDER}/{{file}}", _send)


async def _send(request: Request) -> Response:
    if (code := _files.get(request.path_params["file"])) is None:
        return Response(status_code=404)
    return Response(code, headers=_HEADERS, media_type="text/javascript")
