"""The `hermes` command, kept to loopback: left alone, it looks up facts about models on the web."""

import sys


def keep_to_loopback(event, arguments):
    if event == "socket.getaddrinfo":
        host = arguments[0]
    elif event == "socket.connect" and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    if host != "127.0.0.1":
        raise OSError(f"{host} is not on loopback")


sys.addaudithook(keep_to_loopback)

from hermes_cli.main import main  # noqa: E402

main()
