"""The server's address and the credentials for it, found as kubectl finds them.

The `kubernetes` library is slow to import, so only a Pod's ServiceAccount and a kubeconfig's
`auth-provider` load it.
"""

import base64
import math
import os
import re
import ssl
import tempfile
import threading
import time
from concurrent.futures import Future
from dataclasses import dataclass
from importlib import import_module
from ipaddress import ip_address, ip_network
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, urlsplit
from urllib.request import getproxies_environment

from xpviz.core.objects.fields import Manifest, moment, text
from xpviz.errors import UserError
from xpviz.sources.cluster.kubeconfig import Context, Entry, read_context

# The kubelet rotates token files, and client-go reads them again after this many seconds.
REREAD_FILES = 60
EXPIRY_MARGIN = 30

Headers = tuple[tuple[str, str], ...]


class CredentialsError(Exception):
    pass


@dataclass(frozen=True)
class Credentials:
    server: str
    authorization: str
    tls: ssl.SSLContext
    server_name: str | None
    proxy: str | None
    expires: float
    impersonation: Headers = ()


class _UserAuth(NamedTuple):
    authorization: str = ""
    certificate: bytes = b""
    """A client certificate and its key, if an exec plugin returned them."""
    expires: float | None = None
    """Only an exec plugin sets this."""


@dataclass(frozen=True)
class CredentialSource:
    """A kubeconfig's context, or the Pod's ServiceAccount if `paths` is empty."""

    paths: str = ""
    context: str = ""
    namespace: str = ""

    @property
    def cluster_name(self) -> str:
        safe = re.sub(r"[^A-Za-z0-9_.-]+", "-", self.context).strip("-.")
        return safe or ("cluster" if self.paths else "in-cluster")

    def load(self) -> Credentials:
        """Reads the files again. This blocks, and may run an exec plugin."""
        try:
            context = read_context(self.paths, self.context) if self.paths else _in_cluster()
            if context is None:
                raise ValueError(f"{self.paths}: it is empty or no longer exists")
            return _credentials(context.cluster, context.user)
        except (OSError, ValueError, UserError) as error:
            raise CredentialsError(f"cannot load credentials: {error}") from error
        except (AttributeError, KeyError, TypeError) as error:
            message = f"cannot load credentials: {self.paths}: this is not a kubeconfig"
            raise CredentialsError(message) from error

    def preload(self) -> None:
        """Starts to load now. The next `load_in_background` returns this load."""
        _preloaded[self] = self.load_in_background()

    def load_in_background(self) -> Future[Credentials]:
        """Uses a daemon thread, because the process would wait for an executor's thread at exit."""
        if started := _preloaded.pop(self, None):
            return started
        future: Future[Credentials] = Future()

        def load() -> None:
            try:
                future.set_result(self.load())
            except Exception as error:
                future.set_exception(error)

        future.set_running_or_notify_cancel()
        threading.Thread(target=load, name="credentials", daemon=True).start()
        return future


_preloaded: dict[CredentialSource, Future[Credentials]] = {}


def find_credential_source(kubeconfig: str | None, context: str | None) -> CredentialSource:
    if kubeconfig and not Path(kubeconfig).expanduser().is_file():
        raise UserError(f"{kubeconfig}: no such kubeconfig file")
    paths = kubeconfig or os.environ.get("KUBECONFIG") or str(Path.home() / ".kube" / "config")
    if found := read_context(paths, context):
        return CredentialSource(paths, found.name, found.namespace)
    if kubeconfig:
        raise UserError(f"{kubeconfig}: it is empty")
    if os.environ.get("KUBERNETES_SERVICE_HOST") and not context:
        return CredentialSource()
    raise UserError(
        "found no kubeconfig and no in-cluster credentials. "
        "Give --kubeconfig FILE, read a dump with -f FILE, or try --demo."
    )


def import_aiohttp() -> None:
    """On import, aiohttp loads the system's CA certificates into its default TLS context.

    That takes a tenth of a command's time, and no request uses that context.
    """
    previous = os.environ.get("SSL_CERT_FILE")
    os.environ["SSL_CERT_FILE"] = os.devnull
    try:
        import_module("aiohttp")
    finally:
        del os.environ["SSL_CERT_FILE"]
        if previous is not None:
            os.environ["SSL_CERT_FILE"] = previous


def proxy_for(server: str) -> str | None:
    """The proxy that the environment sets for a server, by kubectl's rules."""
    url, proxies = urlsplit(server), getproxies_environment()
    host, proxy = url.hostname or "", proxies.get(url.scheme)
    # Unlike urllib, kubectl never uses a proxy for loopback, and accepts CIDR ranges in NO_PROXY.
    direct = ["localhost", "127.0.0.0/8", "::1", *proxies.get("no", "").lower().split(",")]
    if not proxy or any(_matches_host(entry.strip(), host, url.port or 443) for entry in direct):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _matches_host(entry: str, host: str, port: int) -> bool:
    try:
        return ip_address(host) in ip_network(entry, strict=False)
    except ValueError:
        domain = entry.removesuffix(f":{port}").lstrip("*.")
        return entry == "*" or (bool(domain) and f".{host}".endswith(f".{domain}"))


def _in_cluster() -> Context:
    from kubernetes import client, config

    loaded = client.Configuration()
    try:
        config.load_incluster_config(loaded)
    except config.ConfigException as error:
        raise ValueError(error) from error
    cluster = {"server": loaded.host, "certificate-authority": loaded.ssl_ca_cert}
    user = {"token": loaded.api_key["BearerToken"].partition(" ")[2]}
    return Context("", "", Entry(cluster, Path()), Entry(user, Path()))


def _credentials(cluster: Entry, user: Entry) -> Credentials:
    if not (server := text(cluster.fields, "server").rstrip("/")):
        raise ValueError("the context's cluster has no server")
    proxy = text(cluster.fields, "proxy-url") or proxy_for(server)
    if proxy and proxy.lower().startswith("socks"):
        raise CredentialsError("xpviz cannot use a SOCKS proxy. Give it an HTTP proxy, or none")
    auth, now = _authenticate(cluster, user), time.time()
    if server.startswith("https"):
        tls = _tls(cluster)
        _load_client_certificate(tls, user, auth.certificate)
    else:
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    return Credentials(
        server=server,
        authorization=auth.authorization.strip(),
        tls=tls,
        server_name=text(cluster.fields, "tls-server-name") or None,
        proxy=proxy,
        expires=max(auth.expires - EXPIRY_MARGIN, now + 1) if auth.expires else now + REREAD_FILES,
        impersonation=_impersonation(user.fields),
    )


def _authenticate(cluster: Entry, user: Entry) -> _UserAuth:
    """Uses the first method that the user's entry has."""
    fields = user.fields
    if fields.get("auth-provider") and (header := _run_auth_provider(fields["auth-provider"])):
        return _UserAuth(header)
    token = fields.get("token")
    if not token and fields.get("tokenFile"):
        token = user.path("tokenFile").read_text()
    if token:
        return _UserAuth(f"Bearer {token}")
    if fields.get("exec"):
        from xpviz.sources.cluster.plugins import run_plugin

        status = run_plugin(fields["exec"], cluster.fields, str(user.folder))
        pem = [text(status, key) for key in ("clientCertificateData", "clientKeyData")]
        return _UserAuth(
            f"Bearer {status['token']}" if status.get("token") else "",
            "\n".join(pem).encode() if pem[0] else b"",
            moment(status, "expirationTimestamp") or math.inf,
        )
    if "username" in fields and "password" in fields:
        pair = f"{fields['username']}:{fields['password']}".encode()
        return _UserAuth(f"Basic {base64.b64encode(pair).decode()}")
    return _UserAuth()


def _run_auth_provider(provider: Manifest) -> str:
    """The Authorization header from an `oidc` or `gcp` provider, which may refresh its token."""
    from kubernetes import client, config

    kubeconfig = {
        "contexts": [{"name": "only", "context": {"cluster": "only", "user": "only"}}],
        "clusters": [{"name": "only", "cluster": {}}],
        "users": [{"name": "only", "user": {"auth-provider": provider}}],
    }
    loaded = client.Configuration()
    try:
        config.load_kube_config_from_dict(kubeconfig, "only", loaded, persist_config=False)
    except config.ConfigException as error:
        raise ValueError(error) from error
    return str(loaded.api_key.get("BearerToken", ""))


def _impersonation(user: Manifest) -> Headers:
    """A value that cannot be sent is an error. Without it, xpviz would read as another user."""
    groups, extra = user.get("as-groups") or [], user.get("as-user-extra") or {}
    if not isinstance(extra, dict) or not all(type(v) is list for v in (groups, *extra.values())):
        raise ValueError("as-groups must be a list, and as-user-extra a map of lists")
    given = {"User": user.get("as"), "Uid": user.get("as-uid")}
    pairs = [(name, value) for name, value in given.items() if value]
    pairs += [("Group", group) for group in groups]
    for key, values in extra.items():
        pairs += [(f"Extra-{quote(str(key), safe='')}", value) for value in values]
    if pairs and not given["User"]:
        raise ValueError("as-uid, as-groups and as-user-extra need a user in `as`")
    if not all(isinstance(value, str) and value.isprintable() for _, value in pairs):
        raise ValueError("as, as-uid, as-groups and as-user-extra take text of one line")
    return tuple((f"Impersonate-{name}", value) for name, value in pairs)


def _tls(cluster: Entry) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    # As in kubectl, the CA may be an intermediate one.
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    if cluster.fields.get("insecure-skip-tls-verify"):
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    elif authority := cluster.content("certificate-authority"):
        context.load_verify_locations(cadata=authority.decode("ascii", "ignore"))
    else:
        context.load_default_certs()
    return context


def _load_client_certificate(tls: ssl.SSLContext, user: Entry, from_plugin: bytes) -> None:
    keys = ("client-certificate", "client-key")
    if not from_plugin and not user.content(keys[0]):
        return
    if from_plugin or any(user.fields.get(f"{key}-data") for key in keys):
        # The ssl module reads a private key only from a file.
        with tempfile.TemporaryDirectory(prefix="xpviz-") as folder:
            path = Path(folder, "client.pem")
            path.write_bytes(from_plugin or b"\n".join(map(user.content, keys)))
            tls.load_cert_chain(path)
    else:
        key = user.path("client-key") if user.fields.get("client-key") else None
        tls.load_cert_chain(user.path("client-certificate"), key)
