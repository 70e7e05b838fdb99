"""The names and addresses by which the app is reached, found without asking anything outside this machine."""

import ipaddress
import socket
from contextlib import suppress
from urllib.parse import urlsplit

import psutil

from tcncf.core.errors import UserError

LOOPBACK = ("localhost", "127.0.0.1", "::1")
EVERYWHERE = ("0.0.0.0", "::")


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def host_of(text: str) -> str:
    """The bare name in `name`, `name:port`, `[::1]:port` or a whole URL. Streamlit compares bare names."""
    with suppress(ValueError):
        return str(ipaddress.ip_address(text))
    with suppress(ValueError):
        if name := urlsplit(text if "://" in text else f"//{text}").hostname:
            return name
    raise UserError(f"{text!r} is neither a host's name nor its address.")


def url_of(host: str, port: int | None = None) -> str:
    url = f"http://[{host}]" if ":" in host else f"http://{host}"
    return f"{url}:{port}" if port else url


def local_name(host: str) -> str:
    """How this machine reaches a server that listens on `host`."""
    return "localhost" if host in EVERYWHERE else host


def network_addresses(host: str) -> dict[str, str]:
    """Where other machines reach a server that listens on `host`: each address, with its network interface."""
    families = {socket.AF_INET, socket.AF_INET6} if ":" in host else {socket.AF_INET}
    working = {interface for interface, state in psutil.net_if_stats().items() if state.isup}
    found = {}
    for interface, entries in psutil.net_if_addrs().items():
        for entry in entries:
            is_listened_on = host in EVERYWHERE or host == entry.address
            is_for_browsers = not is_loopback(entry.address) and not entry.address.startswith("fe80:")
            if interface in working and entry.family in families and is_listened_on and is_for_browsers:
                found[entry.address] = interface
    return found


def names_to_answer(host: str, others: list[str]) -> list[str]:
    """Only requests addressed to this machine are served, so that another site cannot pose as it."""
    names = [*LOOPBACK, host, *map(host_of, others)]
    if not is_loopback(host):
        machine = socket.gethostname().lower()
        names += [*network_addresses(host), machine, f"{machine}.local"]
    return list(dict.fromkeys(names))


def greeting(host: str, port: int) -> str:
    lines = [f"TCNCF is running at {url_of(local_name(host), port)}"]
    if not is_loopback(host):
        addresses = network_addresses(host)
        if addresses:
            lines.append("Give the class the address on its network:")
            lines += [f"    {url_of(address, port)}  ({interface})" for address, interface in addresses.items()]
        elif host in EVERYWHERE:
            lines.append("This machine is on no network; connect it, and start the app again.")
        lines.append("There is no login: whoever reaches it sees every data set and run in this workspace.")
    lines.append("Press Ctrl+C to stop it.")
    return "\n".join(lines)
