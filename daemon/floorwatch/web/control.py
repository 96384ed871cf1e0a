"""The command line's end of the control socket."""

import http.client
import json
import os
import socket
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from floorwatch.errors import FloorwatchError
from floorwatch.names import CONTROL_SOCKET

PATIENCE_S = 30


@contextmanager
def socket_path(state_dir: Path) -> Iterator[Path]:
    """A socket's path may have only about 100 bytes, so a long one goes by way of its folder's descriptor."""
    folder = os.open(state_dir, os.O_RDONLY)
    try:
        path = state_dir / CONTROL_SOCKET
        yield path if len(os.fsencode(path)) < 100 else Path(f"/proc/self/fd/{folder}", CONTROL_SOCKET)
    finally:
        os.close(folder)


class Control:
    def __init__(self, state_dir: Path) -> None:
        self._state_dir = state_dir

    def status(self) -> Any:
        return self._request("GET", "/api/status")

    def proposal(self, room: str, proposal_id: str) -> Any:
        return self._request("GET", f"/api/proposals/{proposal_id}?" + urlencode({"room": room}))

    def rooms(self) -> list[str]:
        return [room["state"]["room"] for room in self.status()["rooms"]]

    def command(self, room: str, command: str, **fields: Any) -> str:
        body = json.dumps({"command": command, **fields})
        return str(self._request("POST", "/api/command?" + urlencode({"room": room}), body)["words"])

    def _request(self, method: str, path: str, body: str | None = None) -> Any:
        try:
            with closing(http.client.HTTPConnection("localhost")) as connection, socket_path(self._state_dir) as where:
                connection.sock = socket.socket(socket.AF_UNIX)
                connection.sock.settimeout(PATIENCE_S)
                connection.sock.connect(str(where))
                connection.request(method, path, body, {"Content-Type": "application/json"})
                response = connection.getresponse()
                content = response.read().decode()
        except PermissionError as error:
            raise FloorwatchError(f"{self._state_dir}: permission denied; try again with sudo") from error
        except (FileNotFoundError, ConnectionRefusedError) as error:
            raise FloorwatchError(f"no floorwatch daemon is running on the state folder {self._state_dir}") from error
        except (OSError, http.client.HTTPException) as error:
            raise FloorwatchError(f"the daemon on {self._state_dir} does not answer ({error})") from error
        if response.status != 200:
            raise FloorwatchError(content)
        return json.loads(content)
