import json
from io import BytesIO
from zipfile import ZipFile

import pytest
import yaml

from tests.support.compositions import document, function, go, revision, step, using
from tests.support.objects import claim, managed, obj
from xpviz.cli.arguments import parse
from xpviz.errors import UserError
from xpviz.features.snapshot.command import snapshot

ROOT, BUCKET = "Store.example.org/shop/media", "Bucket.s3.example.org/shop/media-1"
CONFIG = "EnvironmentConfig.apiextensions.crossplane.io"
ASKS = """\
---
apiVersion: meta.gotemplating.fn.crossplane.io/v1alpha1
kind: ExtraResources
requirements:
  settings:
    apiVersion: v1
    kind: ConfigMap
    namespace: shop
    matchName: {{ .observed.composite.resource.spec.tier }}-settings
  computed:
    apiVersion: v1
    kind: ConfigMap
    matchName: {{ now }}
  keys:
    apiVersion: v1
    kind: Secret
    matchName: keys
"""
BY_TIER = {"matchLabels": [{"key": "tier", "valueFromFieldPath": "spec.tier"}]}
CONFIGS = [{"ref": {"name": "base"}}, {"type": "Selector", "selector": BY_TIER}]
USED = revision(
    step("environmentconfigs", "environment", spec={"environmentConfigs": CONFIGS}),
    go(document("Bucket", "main") + ASKS),
)


def cluster():
    bucket = managed(BUCKET, for_provider={"password": "hunter2hunter2", "hash": "12e34", "a": "y"})
    configs = (
        obj(f"{CONFIG}/{name}", metadata={"labels": {"tier": name}})
        for name in ("base", "gold", "silver")
    )
    return [
        using(USED, {"main": bucket}, spec={"tier": "gold"}, version="v2"),
        bucket,
        USED,
        revision(go("newer"), number=2),
        function("function-gotemplating"),
        obj("ConfigMap/shop/gold-settings"),
        *configs,
    ]


@pytest.fixture
def render(tmp_path):
    def run(objects, *arguments):
        dump, folder = tmp_path / "dump.json", tmp_path / "out"
        dump.write_text(json.dumps({"kind": "List", "items": objects}))
        snapshot(parse(["snapshot", *arguments, f"-f{dump}", f"--render={folder}"]))
        return {path.name: path.read_text() for path in folder.iterdir()}

    return run


def names(content):
    return [each["metadata"]["name"] for each in yaml.safe_load_all(content)]


def test_the_files_hold_what_the_pipeline_is_given(render, capfd):
    files = render(cluster(), ROOT)
    composition = yaml.safe_load(files["composition.yaml"])
    assert (composition["kind"], composition["spec"]["mode"]) == ("Composition", "Pipeline")
    assert composition["spec"]["pipeline"] == USED["spec"]["pipeline"]
    assert "revision" not in composition["spec"]
    assert yaml.safe_load(files["xr.yaml"])["apiVersion"] == "example.org/v1"
    assert names(files["functions.yaml"]) == ["function-gotemplating"]
    assert names(files["required-resources.yaml"]) == ["base", "gold", "gold-settings"]
    observed = files["observed-resources.yaml"]
    assert "hunter2" not in observed
    assert "hash: '12e34'\n    a: 'y'" in observed
    out, err = capfd.readouterr()
    assert "--observed-resources observed-resources.yaml -e required-resources.yaml" in out
    for note in ("function-environmentconfigs", "identify", "a Secret", "XRD", "1 redacted"):
        assert note in err
        assert note in files["README.txt"]


def test_files_are_replaced_only_with_force(render, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/functions.yaml").write_text("mine")
    with pytest.raises(UserError, match=r"already has functions\.yaml"):
        render(cluster(), ROOT)
    assert [path.read_text() for path in (tmp_path / "out").iterdir()] == ["mine"]
    assert render(cluster(), BUCKET, "--force")["functions.yaml"] != "mine"


def test_a_claim_means_its_xr_and_1_x_has_its_environment(render):
    used = revision(go("a: 1"), environment={"defaultData": {"a": {"b": 1}}})
    spec = {"environmentConfigRefs": [{"name": "base"}]}
    composite = using(used, {}, "Store.example.org/media-x", legacy=True, spec=spec)
    made = claim("StoreClaim.example.org/shop/media", composite)
    config = obj(f"{CONFIG}/base", data={"a": {"c": 2}})
    files = render([made, composite, used, config], "storeclaim", "media")
    assert names(files["xr.yaml"]) == ["media-x"]
    assert json.loads(files["environment.json"])["a"] == {"b": 1, "c": 2}
    assert "--context-files apiextensions.crossplane.io/environment=" in files["README.txt"]


@pytest.mark.parametrize(
    ("objects", "target", "message"),
    [
        ([managed(BUCKET)], [BUCKET], "no XR composes it"),
        (cluster()[:2], [ROOT], "cannot read revision stores-1"),
        (cluster(), [], "needs a TARGET"),
    ],
)
def test_what_cannot_be_rendered_is_refused(render, objects, target, message):
    with pytest.raises(UserError, match=message):
        render(objects, *target)


def test_the_download_has_the_same_files(client, recorder, render):
    recorder.show(cluster(), 0)
    response = client.get(f"/c/test/export/render-inputs/{ROOT}")
    assert 'filename="media-render.zip"' in response["Content-Disposition"]
    written = render(cluster(), ROOT)
    with ZipFile(BytesIO(response.content)) as archive:
        assert sorted(archive.namelist()) == [f"media-render/{name}" for name in sorted(written)]
        for name in ("composition.yaml", "required-resources.yaml"):
            assert archive.read(f"media-render/{name}").decode() == written[name]
