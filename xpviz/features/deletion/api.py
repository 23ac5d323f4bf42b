from collections.abc import Sequence

from django.http import HttpRequest
from ninja import Query, Router

from xpviz.features.deletion import schemas
from xpviz.features.deletion.logic.summary import summary
from xpviz.features.deletion.queries import get_preview
from xpviz.features.deletion.views import get_root
from xpviz.web.clusters import get_cluster
from xpviz.web.listings import Window
from xpviz.web.pages import parse_id

router = Router(by_alias=True)


@router.get("/clusters/{cluster}/delete-preview/{path:id}", response=schemas.DeletePreview)
def get_delete_preview(
    request: HttpRequest, cluster: str, id: str, window: Query[Window], q: str = ""
) -> schemas.DeletePreview:
    """What deleting a tree or subtree would do. `q`, `limit` and `offset` apply only to lists."""

    def listing(items: Sequence[object]) -> dict[str, object]:
        return {"count": len(items), "items": items[window.rows]}

    row, top = get_cluster(cluster), parse_id(id)
    root, preview = get_root(row, top), get_preview(row, top)
    matching = preview.matching(q)
    return schemas.DeletePreview.of(
        preview,
        root=root,
        summary=summary(preview),
        resources=listing(matching.outcomes),
        usages=listing(matching.protections),
        references=listing(matching.referrers),
    )
