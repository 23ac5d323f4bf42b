"""`xpviz impact`."""

from argparse import Namespace

from xpviz.cli.output import file_progress, print_lines, write_bytes, write_json
from xpviz.cli.server import server_of
from xpviz.cli.sources import open_source
from xpviz.config import variables
from xpviz.core.objects.fields import Manifest
from xpviz.core.redaction import Redactor
from xpviz.errors import UserError
from xpviz.features.impact.comment import comment
from xpviz.features.impact.loaded import InMemoryControlPlane
from xpviz.features.impact.logic.inputs import select
from xpviz.features.impact.logic.prediction import predict
from xpviz.features.impact.schemas import Impacts
from xpviz.features.impact.terminal import impact_lines
from xpviz.sources.files.dump import read_dump


async def impact(options: Namespace) -> int:
    server, key = server_of(options), variables.temporary_key().encode()
    if server and options.namespace:
        raise UserError("-n does not work with --server, which checks every namespace")
    manifests, skipped = select(_read(options), Redactor(key))
    if server:
        reply = server.post("impact", {"items": manifests}) | {"skipped": skipped}
        if not {"items", "harmful"} <= reply.keys():
            raise UserError(f"{server.url} did not answer as xpviz does")
    else:
        async with open_source(options, key=key) as source:
            plane = InMemoryControlPlane(source, await source.trees(), is_file=bool(options.file))
        # A snapshot was redacted when it was taken, with another key.
        same_key = all(query.occasion != "snapshot" for query in source.cache.graph.query_status)
        reply = Impacts.of_all(predict(plane, manifests, same_key), skipped).document()
    if options.output == "json":
        write_json(reply)
    elif options.output == "markdown":
        write_bytes(comment(reply).encode())
    else:
        print_lines(impact_lines(reply))
    return 1 if reply["harmful"] else 0


def _read(options: Namespace) -> list[Manifest]:
    if "-" in options.manifests and "-" in options.file:
        raise UserError("standard input can hold the manifests or the dump, not both")
    with file_progress() as report:
        dump = read_dump(options.manifests, report)
    if dump.left_out:
        raise UserError(f"{dump.left_out[0].file} cannot be read, so nothing is checked")
    return [*dump.objects, *dump.single_objects]
