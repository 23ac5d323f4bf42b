"""The API server as an asynchronous client reaches it, from this process or another."""

import ssl
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import aiohttp

from tests.support.apiserver import ApiServer

CONNECTIONS = 16


@dataclass(frozen=True)
class Access:
    url: str
    token: str
    certificate: Path

    @classmethod
    def to(cls, server: ApiServer) -> Self:
        return cls(server.url, server.tokens["admin"], server.certificate)

    def session(self) -> aiohttp.ClientSession:
        trust = ssl.create_default_context(cafile=self.certificate)
        trust.verify_flags &= ~ssl.VERIFY_X509_STRICT
        return aiohttp.ClientSession(
            self.url,
            connector=aiohttp.TCPConnector(ssl=trust, limit=CONNECTIONS),
            # On loopback, compression would only slow the baseline.
            headers={"Authorization": f"Bearer {self.token}", "Accept-Encoding": "identity"},
            raise_for_status=True,
        )
