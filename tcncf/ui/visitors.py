"""Who is looking. On a shared app each browser gets a cookie, and may change only what it made."""

import hashlib
import secrets
from urllib.parse import urlsplit

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.middleware import Middleware
from starlette.requests import HTTPConnection
from starlette.status import WS_1008_POLICY_VIOLATION
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from tcncf.ui.addresses import is_loopback

COOKIE = "tcncf_visitor"
_YEAR = 365 * 24 * 3600


def is_shared() -> bool:
    """The app listens beyond this machine, or answers to another name, as it does behind a proxy."""
    names = [st.get_option("server.address"), *st.get_option("server.allowedHosts")]
    return not all(is_loopback(name) for name in names)


def current() -> str:
    """Empty for the person at the machine. A hash, so that an exported run does not carry the cookie."""
    if not is_shared():
        return ""
    token = st.context.cookies.get(COOKIE) or st.session_state.setdefault(COOKIE, secrets.token_hex())
    return hashlib.sha256(token.encode()).hexdigest()[:16]


def may_change(owner: str) -> bool:
    return current() in ("", owner)


def _at_the_door(app: ASGIApp) -> ASGIApp:
    """Turns other sites' pages away, and gives a new visitor their cookie."""

    async def handle(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start":
                cookie = f"{COOKIE}={secrets.token_hex()}; Path=/; Max-Age={_YEAR}; HttpOnly; SameSite=Lax"
                MutableHeaders(scope=message).append("set-cookie", cookie)
            await send(message)

        if scope["type"] == "websocket" and not _is_our_page(HTTPConnection(scope)):
            await WebSocketClose(WS_1008_POLICY_VIOLATION)(scope, receive, send)
        elif scope["type"] == "http" and is_shared() and COOKIE not in HTTPConnection(scope).cookies:
            await app(scope, receive, send_with_cookie)
        else:
            await app(scope, receive, send)

    return handle


def _is_our_page(connection: HTTPConnection) -> bool:
    """Streamlit would refuse any other too, but only after asking an outside service for our public address."""
    origin = connection.headers.get("origin")
    if origin is None:
        return True
    try:
        page = urlsplit(origin)
    except ValueError:
        return False
    if page.netloc == connection.headers.get("host"):
        return True
    listed = {urlsplit(url).hostname for url in st.get_option("server.corsAllowedOrigins")}
    return page.hostname is not None and page.hostname in listed


MIDDLEWARE = Middleware(_at_the_door)
