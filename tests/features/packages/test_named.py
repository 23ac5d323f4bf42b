"""What a Composition or an Operation names is in use, although no resource exists yet."""

import pytest

from tests.features.compositions.builders import (
    composition,
    go_step,
    patching_step,
    revision,
    spec,
    step,
    xr,
)
from tests.features.operations.builders import bucket, watch
from tests.features.packages.builders import GROUP, config, installation, package
from xpviz.core.objects.ids import GroupKind
from xpviz.features.packages.logic.pipelines import read_references
from xpviz.store import models
from xpviz.store.models.cluster import Unreadable

OBJECT = GroupKind(GROUP, "Object")
TEMPLATE = f"apiVersion: {GROUP}/v1beta1\nkind: Object\n"
DB = "Composition.apiextensions.crossplane.io/db"


def kcl(source):
    given = {"apiVersion": "krm.kcl.dev/v1alpha1", "kind": "KCLInput", "spec": {"source": source}}
    return step("kcl", "function-kcl", input=given)


def base(group):
    return {"name": "a", "base": {"apiVersion": f"{group}/v1", "kind": "Object"}}


@pytest.mark.parametrize(
    ("body", "verdict"),
    [
        (spec(go_step(TEMPLATE), step("ready")), "named"),
        (spec(go_step(f"{{{{ if .big }}}}\nkind: 'Object'\napiVersion: '{GROUP}/v1'\n")), "named"),
        (spec(go_step("apiVersion: s3.aws{{ $m }}.upbound.io/v1\nkind: Object\n")), "named"),
        (spec(patching_step(base(GROUP))), "named"),
        (spec(resources=[base(GROUP)]), "named"),
        (
            spec(kcl("import models.io.upbound.awsm.s3.v1beta1 as s3\nitems = [s3.Object{}]")),
            "named",
        ),
        (spec(patching_step(base("s3.aws.upbound.io")), step("ready")), "not named"),
        (spec(go_step(TEMPLATE.replace("Object", "ObjectCopy"))), "not named"),
        (spec(go_step("apiVersion: a.org/v1\nkind: Object\nhost: s3.example.org")), "not named"),
        (spec(go_step("apiVersion: {{ $xr.apiVersion }}\nkind: {{ $xr.kind }}\n")), "not named"),
        (spec(go_step(f"apiVersion: {GROUP}/v1\nkind: {{{{ $xr.spec.kind }}}}\n")), "not known"),
        (spec(kcl("oci://registry.example.org/acme/storage")), "not known"),
        (spec(step("compose", "acme-storage")), "not known"),
    ],
)
def test_a_kind_is_found_in_each_way_of_composing(body, verdict):
    named = read_references(composition(body))
    assert (named.has_kind(OBJECT), named.opaque) == (verdict == "named", verdict == "not known")


def objects_kind(api):
    [kind] = api("managed-kinds?q=objects")["items"]
    return kind["unused"], kind["named_by"]


def test_a_kind_that_a_composition_names_is_not_unused(recorder, api, page):
    recorder.show([*installation(), bucket(), composition(spec(go_step(TEMPLATE)))], 0)
    assert objects_kind(api) == (False, [DB])
    assert api("managed-kinds?state=unused")["count"] == 0
    assert "Named by db" in page("packages/kinds?state=empty")
    assert 'href="/c/test/compositions/db"' in page(f"packages/kinds/objects.{GROUP}")
    recorder.show([*installation(), bucket()], 10)
    assert objects_kind(api) == (True, [])


def test_an_old_revision_counts_while_an_xr_is_on_it(recorder, api):
    objects = [*installation(), composition(spec(go_step("")))]
    objects.append(revision("db-a", 1, spec(go_step(TEMPLATE))))
    recorder.show([*objects, xr("pinned", "db-a", "Manual")], 0)
    assert objects_kind(api) == (False, [DB])
    recorder.show(objects, 10)
    assert objects_kind(api) == (True, [])


def test_an_operation_names_the_kind_that_it_watches(recorder, api):
    watching = watch()
    watching["spec"]["watch"] = {"apiVersion": f"{GROUP}/v1", "kind": "Object"}
    recorder.show([*installation(), watching], 0)
    assert objects_kind(api) == (False, ["WatchOperation.ops.crossplane.io/on-change"])


def test_no_kind_is_unused_where_a_composition_cannot_be_read(recorder, api, page):
    recorder.show([*installation(), composition(spec(step("compose", "acme-storage")))], 0)
    assert "all the kinds that Composition db makes" in page("packages/kinds")
    assert objects_kind(api) == (False, [])
    recorder.show(installation(), 10)
    failure = Unreadable("Composition.apiextensions.crossplane.io", None, True, "forbidden", None)
    models.Cluster.objects.update(unreadable=[failure])
    assert objects_kind(api) == (False, [])


def test_packages_and_configs_say_what_names_them(recorder, api, page):
    function = package("function-go-templating", "Function")
    objects = [*installation(), function, config("default"), composition(spec(go_step(TEMPLATE)))]
    recorder.show(objects, 0)
    named = {p["id"].partition("/")[2] for p in api("packages")["items"] if p["named_by"] == [DB]}
    assert named == {"s3", "function-go-templating"}
    assert page("packages").count("Named by db") == 2
    assert "Unused" not in page("packages/configs")
    assert "May be used by db" in page("packages/configs")
