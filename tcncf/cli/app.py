"""Starting the app."""

from typing import Annotated

from typer import Option

from tcncf.cli.settings import Plugins


def app(
    host: Annotated[str, Option(help="0.0.0.0 shares the app with your network.")] = "127.0.0.1",
    port: Annotated[int | None, Option(min=1, max=65535, help="By default, the first free one from 8501.")] = None,
    browser: Annotated[bool, Option(help="Open the app in a browser.")] = True,
    allow_host: Annotated[list[str] | None, Option(help="Another name of this machine, such as a proxy's.")] = None,
    plugin: Plugins = None,
) -> None:
    """Start the app."""
    from tcncf.ui import server

    server.launch(host, port, browser, allow_host or [])
