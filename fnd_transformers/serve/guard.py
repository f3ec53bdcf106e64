"""Who may call the server, and with how much."""

import ipaddress
import secrets
from typing import Any
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse

from fnd_transformers.errors import UserError

MAX_BODY_BYTES = 2_000_000
_OPEN_PATHS = {"/", "/health", "/openapi.json"}


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def key_for(host: str, key: str | None) -> str | None:
    if not key and not is_loopback(host):
        raise UserError(f"Serving on {host!r} reaches other machines. Set FND_API_KEY to a long random key first.")
    return key or None


class Guard:
    """Refuses a request before its body is held in memory."""

    def __init__(self, app: Any, key: str | None) -> None:
        self.app, self.key = app, key

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        if scope["type"] == "http" and (refusal := self._refusal(scope)):
            return await JSONResponse({"detail": refusal[1]}, refusal[0])(scope, receive, send)
        size = 0

        async def counted() -> Any:
            nonlocal size
            message = await receive()
            if (size := size + len(message.get("body", b""))) > MAX_BODY_BYTES:
                raise HTTPException(413, f"A request may have {MAX_BODY_BYTES:,} bytes. Send fewer texts at once.")
            return message

        await self.app(scope, counted, send)

    def _refusal(self, scope: Any) -> tuple[int, str] | None:
        headers = Headers(scope=scope)
        if self.key is None:
            # Any web page can point a name of its own at the loopback address.
            host = headers.get("host", "")
            named = "" if host.count("[") != host.count("]") else urlsplit(f"//{host}").hostname or ""
            return None if is_loopback(named) else (400, "Without FND_API_KEY, call this server as localhost.")
        given = headers.get("authorization", "").removeprefix("Bearer ")
        if scope["path"] in _OPEN_PATHS or secrets.compare_digest(given.encode(), self.key.encode()):
            return None
        return 401, "Send the API key as `Authorization: Bearer KEY`."
