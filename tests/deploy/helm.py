"""Rendering and installing the chart, and a kubelet's part in running what was installed."""

import base64
import json
import os
import subprocess

import yaml

from tests.deploy.container import ROOT, Container
from tests.support.programs import require

CHART = ROOT / "deploy/helm/xpviz"
IMAGE = {"image": {"repository": "registry.example.org/xpviz"}}
SPLIT = {
    "mode": "split",
    "database": {"existingSecret": "backends", "key": "database"},
    "redis": {"existingSecret": "backends", "key": "redis"},
}
ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount"


def helm(*arguments, values, kubeconfig=os.devnull):
    command = [require("helm"), *map(str, arguments), "-f", "-", f"--kubeconfig={kubeconfig}"]
    given = json.dumps(IMAGE | values)
    return subprocess.run(command, input=given, capture_output=True, text=True, timeout=300)


def render(values):
    """The objects, by `Kind/name`."""
    done = helm("template", "xpviz", CHART, "-n", "tools", values=values)
    assert done.returncode == 0, done.stderr
    objects = filter(None, yaml.load_all(done.stdout, yaml.CSafeLoader))
    return {f"{item['kind']}/{item['metadata']['name']}": item for item in objects}


class Release:
    """The chart, in a namespace of its own that enforces the restricted Pod Security level."""

    def __init__(self, server, namespace):
        self.server, self.namespace = server, server.namespace(namespace)
        labels = {"pod-security.kubernetes.io/enforce": "restricted"}
        server.patch(
            {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}},
            {"metadata": {"labels": labels}},
        )

    def install(self, values):
        """Or upgrade. Returns the notes."""
        arguments = ("upgrade", "--install", "xpviz", CHART, "-n", self.namespace)
        done = helm(*arguments, values=values, kubeconfig=self.server.kubeconfig())
        assert done.returncode == 0, done.stderr
        return done.stdout

    def uninstall(self):
        command = [require("helm"), "uninstall", "xpviz", "-n", self.namespace]
        subprocess.run(
            [*command, f"--kubeconfig={self.server.kubeconfig()}"], check=True, timeout=300
        )

    def get(self, kind, name, version="v1"):
        return self.server.get(self._named(kind, name, version))

    def add_secret(self, name, **data):
        self.server.create(self._named("Secret", name) | {"stringData": data})

    def secret(self, name):
        data = self.get("Secret", name)["data"]
        return {key: base64.b64decode(value).decode() for key, value in data.items()}

    def token(self, account):
        path = self.server.path(self._named("ServiceAccount", account))
        return self.server.request("POST", f"{path}/token", {"spec": {}})["status"]["token"]

    def user(self, account):
        return f"system:serviceaccount:{self.namespace}:{account}"

    def pod(self, deployment):
        return self.get("Deployment", deployment, "apps/v1")["spec"]["template"]["spec"]

    def admit(self, spec):
        return self.server.request(
            "POST",
            f"/api/v1/namespaces/{self.namespace}/pods?dryRun=All",
            self._named("Pod", "probe") | {"spec": spec},
        )

    def run(self, deployment, folder):
        """Start a Pod of the Deployment, once the server has admitted it."""
        pod = self.admit(self.pod(deployment))["spec"]
        (container,) = pod["containers"]
        env = {"KUBERNETES_SERVICE_HOST": "127.0.0.1"}
        env["KUBERNETES_SERVICE_PORT"] = str(self.server.port)
        assert not pod["enableServiceLinks"]
        for variable in container["env"]:
            ref = variable.get("valueFrom", {}).get("secretKeyRef")
            env[variable["name"]] = (
                self.secret(ref["name"])[ref["key"]] if ref else variable["value"]
            )
        files, writable = {}, []
        volumes = {volume["name"]: volume for volume in pod["volumes"]}
        for mount in container["volumeMounts"]:
            contents = self._contents(volumes[mount["name"]])
            files |= {f"{mount['mountPath']}/{name}": text for name, text in contents.items()}
            writable += [] if mount.get("readOnly") else [mount["mountPath"]]
        if pod["automountServiceAccountToken"]:
            files[f"{ACCOUNT}/token"] = self.token(pod["serviceAccountName"])
            files[f"{ACCOUNT}/ca.crt"] = self.server.certificate.read_text()
        return Container(folder / deployment, container["args"], env, files, writable)

    def await_probes(self, deployment, running):
        (container,) = self.pod(deployment)["containers"]
        ports = {port["name"]: port["containerPort"] for port in container["ports"]}
        for probe in ("startupProbe", "livenessProbe", "readinessProbe"):
            request = container[probe]["httpGet"]
            running.await_ok(request["path"], ports[request["port"]])

    def _contents(self, volume):
        if "configMap" in volume:
            return self.get("ConfigMap", volume["configMap"]["name"])["data"]
        if "persistentVolumeClaim" in volume:
            self.get("PersistentVolumeClaim", volume["persistentVolumeClaim"]["claimName"])
        return self.secret(volume["secret"]["secretName"]) if "secret" in volume else {}

    def _named(self, kind, name, version="v1"):
        metadata = {"name": name, "namespace": self.namespace}
        return {"apiVersion": version, "kind": kind, "metadata": metadata}
