"""Who is looking. On a shared app each browser gets a cookie, and may change only what it made."""

import hashlib
import ipaddress
import secrets

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.middleware import Middleware
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

COOKIE = "tcncf_visitor"
_YEAR = 365 * 24 * 3600


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def is_shared() -> bool:
    """The app listens beyond this machine, or answers to another name, as it does behind a proxy."""
    names = [st.get_option("server.address"), *st.get_option("server.allowedHosts")]
    return not all(is_loopback(name and name.strip("[]")) for name in names)


def current() -> str:
    """Empty for the person at the machine. A hash, so that an exported run does not carry the cookie."""
    if not is_shared():
        return ""
    token = st.context.cookies.get(COOKIE) or st.session_state.setdefault(COOKIE, secrets.token_hex())
    return hashlib.sha256(token.encode()).hexdigest()[:16]


def may_change(owner: str) -> bool:
    return current() in ("", owner)


def _with_cookie(app: ASGIApp) -> ASGIApp:
    async def handle(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start":
                cookie = f"{COOKIE}={secrets.token_hex()}; Path=/; Max-Age={_YEAR}; HttpOnly; SameSite=Lax"
                MutableHeaders(scope=message).append("set-cookie", cookie)
            await send(message)

        is_new = scope["type"] == "http" and COOKIE not in HTTPConnection(scope).cookies
        await app(scope, receive, send_with_cookie if is_new and is_shared() else send)

    return handle


MIDDLEWARE = Middleware(_with_cookie)
