"""Runs the desk as a process. It has nothing to save, so any signal may end it."""

import asyncio
import logging
import ssl
from concurrent.futures import Future
from threading import Thread

from floorwatch.desk.api import DeskApi
from floorwatch.desk.carers import Carers
from floorwatch.desk.config import DeskConfig, DeskWeb
from floorwatch.desk.desk import Desk
from floorwatch.errors import FloorwatchError
from floorwatch.web.guard import Guard
from floorwatch.web.serving import page_socket, serve_on


def run(config: DeskConfig) -> None:
    """The server gets a thread of its own, because on the main one it would take the signals and ignore them."""
    logging.basicConfig(level=logging.INFO, format="%(levelname)s %(message)s")
    ended: Future[None] = Future()

    def serve() -> None:
        try:
            asyncio.run(_serve(config))
        except BaseException as error:
            ended.set_exception(error)

    Thread(target=serve, name="desk", daemon=True).start()
    ended.result()


async def _serve(config: DeskConfig) -> None:
    web = config.web
    carers = Carers(config.carers_file, web.monitor_password())
    if not carers.names():
        raise FloorwatchError(f"nobody could log in, as {config.carers_file} lists no carer; see `floorwatch carers`")
    desk, tls = Desk(config, asyncio.get_running_loop()), _tls_options(web)
    try:
        listener = page_socket(web)
    except OSError as error:
        raise FloorwatchError(f"web.port: {web.port} on {web.host} cannot be opened: {error.strerror}") from error
    await asyncio.gather(desk.run(), serve_on(listener, Guard(DeskApi(desk, carers).app, web, carers), **tls))


def _tls_options(web: DeskWeb) -> dict[str, str]:
    if not (web.cert_file and web.key_file):
        return {}
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(web.cert_file, web.key_file, password="")
    except OSError as error:
        words = f"{web.cert_file} and {web.key_file} are not a PEM certificate and its key"
        raise FloorwatchError(f"web.cert_file: {words} ({error.strerror})") from error
    return {"ssl_certfile": str(web.cert_file), "ssl_keyfile": str(web.key_file)}
