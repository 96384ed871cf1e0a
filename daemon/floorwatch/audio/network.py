"""Connects to an RTSP or HTTP audio stream, and gives its decoded frames. No error's words hold the URL."""

from collections.abc import Generator, Iterator
from urllib.parse import unquote, urlsplit

import av

from floorwatch.audio.decoder import ANALYSE_US, UnreadableError, decode, frames_of

OPEN_S, STALL_S = 4.0, 3.0
ADVICE = "check the sensor's power and the network"
WRONG_LOGIN = "refused the login; check the user and password in the url"
RTSP_OPTIONS = {"rtsp_flags": "prefer_tcp", "allowed_media_types": "audio", "analyzeduration": ANALYSE_US}


class StreamError(Exception):
    """Its words follow "the stream from HOST"."""


def receive(url: str) -> Generator[av.AudioFrame, None, None]:
    """Never just ends: it raises StreamError. A frame that cannot be decoded shows as a leap in the timestamps."""
    yield from _rtsp(url) if url.startswith("rtsp") else _http(url)
    raise StreamError(f"has stopped sending; {ADVICE}")


def _rtsp(url: str) -> Iterator[av.AudioFrame]:
    try:
        container = av.open(url, "r", "rtsp", container_options=RTSP_OPTIONS, timeout=(OPEN_S, STALL_S))
    except (av.error.HTTPUnauthorizedError, av.error.HTTPForbiddenError) as error:
        raise StreamError(WRONG_LOGIN) from error
    except av.error.ExitError as error:
        raise StreamError(f"does not answer; {ADVICE}") from error
    except av.FFmpegError as error:
        raise StreamError(f"cannot be opened ({error.strerror}); {ADVICE}, and the url") from error
    with container:
        if not (container.streams.audio and container.streams.audio[0].codec_context):
            raise StreamError("holds no sound that can be decoded; check the url")
        yield from frames_of(container, lambda _: None)


def _http(url: str) -> Iterator[av.AudioFrame]:
    """The bytes go the way of a pipe's, since a live WAV's header is as wrong as theirs."""
    from http.client import HTTPException
    from types import SimpleNamespace
    from urllib import request
    from urllib.error import HTTPError, URLError

    parts = urlsplit(url)
    parts, user, password = parts._replace(netloc=parts.netloc.rpartition("@")[2]), parts.username, parts.password
    logins = request.HTTPPasswordMgrWithDefaultRealm()
    if user is not None:
        logins.add_password(None, f"{parts.scheme}://{parts.netloc}", unquote(user), unquote(password or ""))
    handlers = request.ProxyHandler({}), request.HTTPDigestAuthHandler(logins), request.HTTPBasicAuthHandler(logins)
    try:
        with request.build_opener(*handlers).open(parts.geturl(), timeout=STALL_S) as response:
            unbuffered = SimpleNamespace(read=response.read1, seekable=lambda: False)
            yield from decode(unbuffered, lambda _: None, endless=True)  # type: ignore[arg-type]
    except HTTPError as error:
        raise StreamError(
            WRONG_LOGIN if error.code in (401, 403) else f"answers {error.code}; check the url"
        ) from error
    except URLError as error:
        raise StreamError(f"cannot be opened ({error.reason}); {ADVICE}, and the url") from error
    except UnreadableError as error:
        raise StreamError("holds no sound that can be decoded; check the url") from error
    except TimeoutError as error:
        raise StreamError(f"has stopped sending; {ADVICE}") from error
    except (OSError, HTTPException, ValueError) as error:
        raise StreamError(f"was lost ({type(error).__name__}); {ADVICE}") from error
