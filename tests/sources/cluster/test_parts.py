"""A page of a list is parsed in parts."""

import orjson
import pytest

from xpviz.sources.cluster.client import PART_BYTES, ApiError, in_parts

METADATA = {"resourceVersion": "7", "continue": "next"}
LIKE_ITEMS = [{"metadata": {"name": str(number)}} for number in range(200)]


def items_with(spec):
    return [{"metadata": {"name": f"item-{number}"}, "spec": spec} for number in range(100)]


@pytest.mark.parametrize("metadata_first", [True, False])
@pytest.mark.parametrize(
    ("items", "is_cut"),
    [
        ([], False),
        (items_with("x" * 2000), True),
        (items_with(orjson.dumps(LIKE_ITEMS).decode()), True),
        (items_with({"templates": LIKE_ITEMS}), False),
        (items_with("x" * 2000) + items_with({"items": LIKE_ITEMS}), True),
    ],
)
def test_the_parts_are_the_whole_list(items, is_cut, metadata_first):
    page = {"metadata": METADATA, "items": items}
    parts = list(in_parts(orjson.dumps(page, option=0 if metadata_first else orjson.OPT_SORT_KEYS)))
    assert [item for part in parts for item in part["items"]] == items
    assert parts[-1]["metadata"] == METADATA
    assert (len(parts) > 1) == is_cut


def test_a_page_that_ends_early_is_an_error():
    body = orjson.dumps({"metadata": METADATA, "items": items_with("x" * 2000)})
    with pytest.raises(ApiError, match="not JSON"):
        list(in_parts(body[: 3 * PART_BYTES]))
