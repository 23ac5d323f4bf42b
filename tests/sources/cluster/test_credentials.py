"""Tokens that change, plugins that fail, and kubeconfigs that are wrong."""

import base64
import json
import os
import shutil
import signal
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import certifi
import pytest
import urllib3
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from kubernetes.config import incluster_config

from tests.sources.cluster.live import Live
from tests.sources.cluster.objects import QUEUE, id_of, managed
from tests.support.apiserver import ApiServer, free_port, require_servers, rule
from tests.support.one_shot import xpviz
from tests.support.server import eventually
from xpviz.errors import UserError
from xpviz.sources.cluster import credentials
from xpviz.sources.cluster.credentials import find_credential_source, proxy_for

PLUGIN = """
import json, pathlib, sys
script = pathlib.Path(sys.argv[1])
status, *later = json.loads(script.read_text())
script.write_text(json.dumps(later or [status]))
if status is None:
    sys.exit("your session has expired; log in again")
print(json.dumps({"apiVersion": sys.argv[2], "kind": "ExecCredential", "status": status}))
"""


@pytest.fixture
def plugin(server, tmp_path):
    """A kubeconfig whose plugin gives these statuses in turn, the last for ever. None fails."""

    def kubeconfig(*statuses):
        (script := tmp_path / "statuses").write_text(json.dumps(statuses))
        version = "client.authentication.k8s.io/v1"
        arguments = ["-S", "-c", PLUGIN, str(script), version]
        run = {"apiVersion": version, "command": sys.executable, "args": arguments}
        return server.kubeconfig(credentials={"exec": run})

    return kubeconfig


def test_a_token_file_is_read_again_when_rejected_and_when_old(server, ns, tmp_path, monkeypatch):
    queue = server.create(managed("jobs", ns))
    (token := tmp_path / "token").write_text("expired")
    kubeconfig = server.kubeconfig(credentials={"tokenFile": str(token)})
    with Live(kubeconfig, ns, synced=False) as live:
        assert "does not accept the credentials" in eventually(lambda: live.trouble)
        monkeypatch.setattr(credentials, "REREAD_FILES", 0.2)
        token.write_text(server.tokens["admin"] + "\n")
        live.expect(id_of(queue), "healthy")

        successor = server.user(rule())
        token.write_text(server.tokens[successor])
        assert eventually(lambda: server.requests_by(successor))


def test_a_plugin_runs_again_when_its_token_expires(server, plugin, ns):
    first, second = server.user(rule()), server.user(rule())
    expiring = {"token": server.tokens[first], "expirationTimestamp": "2020-01-01T00:00:00Z"}
    with Live(plugin(expiring, {"token": server.tokens[second]}), ns):
        assert eventually(lambda: server.requests_by(second))
        assert server.requests_by(first)


def test_a_plugin_runs_again_when_its_token_is_rejected(server, plugin, ns):
    queue = server.create(managed("jobs", ns))
    kubeconfig = plugin({"token": "revoked"}, {"token": server.tokens["admin"]})
    done = xpviz("why", id_of(queue), "--kubeconfig", kubeconfig)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_failing_plugin_is_quoted(plugin):
    done = xpviz("trace", "--kubeconfig", plugin(None))
    assert done.returncode == 2
    (line,) = done.stderr.splitlines()
    assert f"the exec plugin {sys.executable} failed" in line
    assert "your session has expired; log in again" in line


def test_watching_starts_once_a_failing_plugin_works(server, plugin, ns):
    queue = server.create(managed("jobs", ns))
    with Live(plugin(None), ns, synced=False) as live:
        assert "log in again" in eventually(lambda: live.trouble)
        plugin({"token": server.tokens["admin"]})
        live.expect(id_of(queue), "healthy")


@pytest.fixture
def device_login(server, tmp_path):
    """A kubeconfig whose plugin prompts, and a file that it waits for."""
    done, reply = tmp_path / "done", json.dumps({"status": {"token": server.tokens["admin"]}})
    script = f"printf 'Enter WXYZ: ' >&2; until [ -e {done} ]; do sleep 0.1; done; echo '{reply}'"
    run = {"apiVersion": "client.authentication.k8s.io/v1", "command": "sh", "args": ["-c", script]}
    yield server.kubeconfig(credentials={"exec": run}), done
    done.touch()


def test_a_plugins_prompt_is_shown_while_it_waits_though_output_is_piped(server, device_login, ns):
    queue, (kubeconfig, done) = server.create(managed("jobs", ns)), device_login
    command = [sys.executable, "-m", "xpviz", "why", id_of(queue), "--kubeconfig", kubeconfig]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        prompt = process.stderr.read(12)
        done.touch()
        output, _ = process.communicate()
    assert (prompt, process.returncode, b"WXYZ" in output) == (b"Enter WXYZ: ", 0, False)


def test_a_waiting_plugin_does_not_hold_up_ctrl_c(device_login):
    command = [sys.executable, "-m", "xpviz", "trace", "--kubeconfig", device_login[0]]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        process.stderr.read(12)
        process.send_signal(signal.SIGINT)
        try:
            # If Ctrl-C interrupts an `exec` in an import, Python ends by the signal itself.
            # A shell reports both as 130.
            assert process.wait(30) in (130, -signal.SIGINT)
        finally:
            device_login[1].touch()


def test_pages_say_that_a_plugin_is_waiting(device_login, ns):
    kubeconfig, done = device_login
    with Live(kubeconfig, ns, synced=False, login=0) as live:
        assert "exec plugin is still running" in eventually(lambda: live.trouble)
        done.touch()
        eventually(lambda: live.synced)


@pytest.mark.parametrize(
    ("user", "complaint"),
    [
        ({"exec": {"command": "absent-plugin", "installHint": "Get it\nhere."}}, "Get it here."),
        ({"exec": {"command": "true"}}, "printed no ExecCredential"),
        ({"exec": {"command": "false"}}, "exited with 1"),
        ({"as-groups": ["ops"]}, "need a user"),
        ({"as": "ann", "as-groups": "ops"}, "must be a list"),
        ({"as": "ann\nImpersonate-Group: ops"}, "one line"),
    ],
)
def test_a_user_that_cannot_be_loaded_is_explained(server, user, complaint):
    with pytest.raises(credentials.CredentialsError, match=complaint):
        find_credential_source(str(server.kubeconfig(credentials=user)), None).load()


def test_the_user_to_act_as_is_the_one_who_reads(server, ns):
    queue, caller = server.create(managed("jobs", ns)), server.user(rule(verbs="*"))
    acting = {"as-uid": "7", "as-groups": ["a", "b"], "as-user-extra": {"acme.test/T": ["x", "y"]}}
    user = {"token": server.tokens[caller], "as": server.user(rule("watch.test")), **acting}
    with Live(server.kubeconfig(credentials=user), ns) as live:
        assert live.failures[QUEUE].forbidden
        assert id_of(queue) not in live.held
    seen = [entry["impersonatedUser"] for entry in server.requests_by(caller, "ResponseComplete")]
    assert {json.dumps(each) for each in seen} == {json.dumps(seen[0])}
    assert seen[0] == {
        "username": user["as"],
        "uid": "7",
        "groups": ["a", "b", "system:authenticated"],
        "extra": {"acme.test/t": ["x", "y"]},
    }


@pytest.fixture(scope="module")
def certified(tmp_path_factory):
    """A server that trusts one client certificate, and the folder with it and its key."""
    require_servers()
    folder, key = tmp_path_factory.mktemp("client"), ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string("CN=ann,O=system:masters")
    now, day = datetime.now(UTC), timedelta(days=1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    (folder / "ann.crt").write_bytes(builder.sign(key, SHA256()).public_bytes(Encoding.PEM))
    pem = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    (folder / "ann.key").write_bytes(pem)
    with ApiServer(f"--client-ca-file={folder / 'ann.crt'}") as started:
        yield started, folder


def user_name(kubeconfig):
    """Who the server takes xpviz for."""
    loaded = find_credential_source(str(kubeconfig), None).load()
    review = {"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"}
    url = f"{loaded.server}/apis/authentication.k8s.io/v1/selfsubjectreviews"
    with urllib3.PoolManager(ssl_context=loaded.tls) as http:
        headers = {"Authorization": loaded.authorization}
        reply = http.request("POST", url, json=review, headers=headers).json()
    return reply["status"]["userInfo"]["username"]


@pytest.mark.parametrize("form", ["relative files", "data", "file and data", "plugin"])
def test_a_client_certificate_is_accepted_in_each_form(certified, form):
    server, folder = certified
    crt, key = ((folder / name).read_text() for name in ("ann.crt", "ann.key"))
    crt_data, key_data = (base64.b64encode(pem.encode()).decode() for pem in (crt, key))
    reply = json.dumps({"status": {"clientCertificateData": crt, "clientKeyData": key}})
    (folder / "reply").write_text(reply)
    user = {
        "relative files": {"client-certificate": "ann.crt", "client-key": "ann.key"},
        "data": {"client-certificate-data": crt_data, "client-key-data": key_data},
        "file and data": {"client-certificate": "ann.crt", "client-key-data": key_data},
        "plugin": {"exec": {"command": "cat", "args": ["reply"]}},
    }[form]
    assert user_name(shutil.copy(server.kubeconfig(credentials=user), folder)) == "ann"


def test_an_oidc_auth_provider_gives_its_id_token(server):
    claims = base64.urlsafe_b64encode(b'{"exp": 4102444800}').decode().rstrip("=")
    token = f"e30.{claims}.c2ln"
    user = {"auth-provider": {"name": "oidc", "config": {"id-token": token}}}
    loaded = find_credential_source(str(server.kubeconfig(credentials=user)), None).load()
    assert loaded.authorization == f"Bearer {token}"


def test_the_first_file_with_a_name_wins_and_paths_start_there(server, tmp_path, monkeypatch):
    (tmp_path / "token").write_text("first")
    (first := tmp_path / "config").write_text("users: [{name: test, user: {tokenFile: token}}]")
    monkeypatch.setenv("KUBECONFIG", os.pathsep.join(map(str, [first, server.kubeconfig()])))
    loaded = find_credential_source(None, None).load()
    assert (loaded.server, loaded.authorization) == (server.url, "Bearer first")


def test_empty_files_in_the_list_are_skipped(server, tmp_path, monkeypatch):
    (empty := tmp_path / "empty").touch()
    (comment := tmp_path / "comment").write_text("# Nothing yet.\n")
    monkeypatch.setenv(
        "KUBECONFIG", os.pathsep.join(map(str, [empty, server.kubeconfig(), comment]))
    )
    assert find_credential_source(None, None).load().server == server.url


def test_a_pods_own_account_is_used_where_there_is_no_kubeconfig(server, ns, tmp_path, monkeypatch):
    queue = server.create(managed("jobs", ns))
    (token := tmp_path / "token").write_text(server.tokens["admin"])
    monkeypatch.setattr(incluster_config, "SERVICE_TOKEN_FILENAME", str(token))
    monkeypatch.setattr(incluster_config, "SERVICE_CERT_FILENAME", str(server.certificate))
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", str(server.port))
    with Live(None, ns) as live:
        assert live.source.name == "in-cluster"
        assert live.health(id_of(queue)) == "healthy"


def test_a_new_ca_is_read_again(server, ns, tmp_path, monkeypatch):
    monkeypatch.setattr(credentials, "REREAD_FILES", 0.1)
    path, wrong = server.kubeconfig(), tmp_path / "ca.crt"
    wrong.write_text(Path(certifi.where()).read_text())
    right = path.read_text()
    path.write_text(right.replace(str(server.certificate), str(wrong)))
    with Live(path, ns, synced=False) as live:
        eventually(lambda: "certificate" in (live.trouble or ""))
        path.write_text(right)
        eventually(lambda: live.trouble == "")


def test_the_servers_certificate_is_checked(server):
    path = server.kubeconfig()
    config = json.loads(path.read_text())
    cluster = config["clusters"][0]["cluster"]
    del cluster["certificate-authority"]
    path.write_text(json.dumps(config))
    with Live(path, synced=False) as live:
        assert "CERTIFICATE_VERIFY_FAILED" in eventually(lambda: live.trouble)

    embedded = base64.b64encode(server.certificate.read_bytes()).decode()
    cluster["certificate-authority-data"] = embedded
    path.write_text(json.dumps(config))
    with Live(path, "default") as live:
        assert live.trouble == ""

    del cluster["certificate-authority-data"]
    cluster["insecure-skip-tls-verify"] = True
    path.write_text(json.dumps(config))
    with Live(path, "default") as live:
        assert live.trouble == ""


def test_a_cluster_with_no_ca_is_checked_against_the_systems_certificates(server):
    path = server.kubeconfig()
    config = json.loads(path.read_text())
    del config["clusters"][0]["cluster"]["certificate-authority"]
    path.write_text(json.dumps(config))
    command = ("trace", "namespace/default", "--kubeconfig", path)
    assert "CERTIFICATE_VERIFY_FAILED" in xpviz(*command).stderr
    trusting = xpviz(*command, env=os.environ | {"SSL_CERT_FILE": str(server.certificate)})
    assert (trusting.returncode, trusting.stderr) == (0, "")


def test_a_command_runs_a_plugin_once(server, plugin):
    kubeconfig = plugin({"token": server.tokens["admin"]}, None)
    done = xpviz("trace", "namespace/default", "--kubeconfig", kubeconfig)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_server_that_is_not_there_is_named(server):
    port = free_port()
    done = xpviz("trace", "--kubeconfig", server.kubeconfig(url=f"https://127.0.0.1:{port}"))
    assert done.returncode == 2
    assert done.stderr.endswith(f"API server: 127.0.0.1:{port}: connection refused\n")


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("", "empty"),
        ("just words", "not a kubeconfig"),
        ("users:\n- token: hunter2: [", "line 2 is not valid YAML"),
        ("{current-context: gone, contexts: [{name: a}], clusters: [], users: []}", "one of: a"),
    ],
)
def test_a_broken_kubeconfig_is_explained(tmp_path, content, complaint):
    (path := tmp_path / "config").write_text(content)
    with pytest.raises(UserError, match=complaint) as raised:
        find_credential_source(str(path), None)
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    ("server_url", "no_proxy", "proxied"),
    [
        ("https://api.corp.test", "", True),
        ("https://127.0.0.1:6443", "", False),
        ("https://[::1]:6443", "", False),
        ("https://api.corp.test", "other.test, .corp.test", False),
        ("https://api.notcorp.test", "corp.test", True),
        ("https://api.corp.test:6443", "corp.test:6443", False),
        ("https://192.0.2.7", "192.0.2.0/24", False),
        ("https://192.0.2.7", "198.51.100.0/24", True),
        ("https://api.corp.test", "*", False),
    ],
)
def test_the_proxy_is_chosen_as_kubectl_would(monkeypatch, server_url, no_proxy, proxied):
    monkeypatch.setenv("https_proxy", "proxy.test:3128")
    monkeypatch.setenv("no_proxy", no_proxy)
    assert proxy_for(server_url) == ("http://proxy.test:3128" if proxied else None)


def test_a_path_with_two_dots_starts_beside_a_linked_folder(tmp_path):
    (real := tmp_path / "elsewhere/kube").mkdir(parents=True)
    (tmp_path / ".kube").symlink_to(real)
    (tmp_path / "token").write_text("beside-the-link")
    kubeconfig = {
        "current-context": "test",
        "contexts": [{"name": "test", "context": {"cluster": "c", "user": "u"}}],
        "clusters": [{"name": "c", "cluster": {"server": "http://127.0.0.1:1"}}],
        "users": [{"name": "u", "user": {"tokenFile": "../token"}}],
    }
    (real / "config").write_text(json.dumps(kubeconfig))
    source = find_credential_source(str(tmp_path / ".kube/config"), None)
    assert source.load().authorization == "Bearer beside-the-link"
