"""`xpviz get`."""

from argparse import Namespace

from xpviz.cli.api import gaps_in, open_api
from xpviz.cli.output import emit, harmless, harmless_json, warn
from xpviz.cli.remote import gaps_of
from xpviz.cli.server import EVERY_ROW, Server, server_of
from xpviz.core.objects.fields import mappings, strings, text
from xpviz.errors import UserError
from xpviz.render.printout import ONLY_VISIBLE


def get(options: Namespace) -> int:
    terms, server = list(options.query), server_of(options)
    if not server:
        _check(options)
    elif options.namespace:
        # Any other source reads only these namespaces.
        terms.append(f"namespace:{','.join(options.namespace)}")
    only_counts = options.count_by and options.output == "table"
    parameters = {
        "q": " ".join(terms),
        "columns": ",".join(options.columns),
        "sort": options.sort,
        "count_by": options.count_by,
        "limit": EVERY_ROW if options.limit is None else options.limit,
    }
    # CSV cannot carry warnings, so an extra JSON request without rows fetches them.
    csv_overrides = {"limit": 0, "count_by": ""} if options.output == "csv" else {}
    first = parameters | csv_overrides | ({"limit": 0} if only_counts else {})
    with open_api(options) as api:
        if isinstance(api, Server) and options.all_clusters:
            reply, download = api.get_fleet("resources", **first), api.download_fleet
            incomplete = mappings(reply, "incomplete")
            gaps = [f"{text(c, 'cluster')} is incomplete: {text(c, 'reason')}" for c in incomplete]
        else:
            gaps = gaps_of(api.state()) if isinstance(api, Server) else gaps_in(api.get(""))
            reply, download = api.get("resources", **first), api.download
        csv = download("resources", format="csv", **parameters) if csv_overrides else b""
    for gap in (*gaps, *[ONLY_VISIBLE] * bool(reply.get("limited")), *strings(reply, "notes")):
        warn(gap)
    if options.output == "csv":
        emit(harmless(csv.decode(errors="replace")))
    elif options.output == "json":
        emit(harmless_json(reply))
    elif not reply.get("count"):
        warn("no resource matches")
    else:
        from xpviz.features.resources import terminal

        shown = harmless_json(reply)
        emit(terminal.counts(shown, options.count_by) if only_counts else terminal.table(shown))
        if more := terminal.left_out(shown, bool(only_counts)):
            warn(more)
    return 0


def _check(options: Namespace) -> None:
    """Validate the query before reading the source, which can take a minute."""
    if options.all_clusters:
        raise UserError("--all-clusters needs --server")
    from xpviz.features.resources.logic import query as language

    try:
        language.parse(" ".join(options.query))
    except language.BadQuery as error:
        raise UserError(error.with_carets) from None
