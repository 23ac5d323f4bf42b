"""The JSON API. Each feature adds its routes in its `api` module. /api/v1/docs describes them."""

from importlib.util import find_spec
from typing import Any

from django.core.exceptions import BadRequest, PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from ninja import NinjaAPI, Swagger
from ninja.openapi.schema import OpenAPISchema

from xpviz import __version__
from xpviz.web.page_urls import FEATURES
from xpviz.web.serving.notices import Error

_ERROR_RESPONSES = {
    422: {"description": "A parameter is not valid. `detail` is a list of the mistakes."},
    "default": {
        "description": "Any other error",
        "content": {"application/json": {"schema": {"$ref": "#/components/schemas/Error"}}},
    },
}


class _Api(NinjaAPI):
    def get_openapi_schema(self, **options: Any) -> OpenAPISchema:
        """Any route can give an error, so no route declares it."""
        schema = super().get_openapi_schema(**options)
        schema["components"]["schemas"]["Error"] = Error.model_json_schema()
        for operations in schema["paths"].values():
            for operation in operations.values():
                operation["responses"] |= _ERROR_RESPONSES
        return schema


api = _Api(
    title="xpviz",
    version=__version__,
    urls_namespace="api",
    description="Crossplane's trees, problems and history. No route writes to a cluster. "
    "Times are RFC 3339. Later versions may add fields.",
    # Swagger would otherwise load a badge from swagger.io.
    docs=Swagger(settings={"validatorUrl": None}),
)


@api.exception_handler(BadRequest)
@api.exception_handler(Http404)
@api.exception_handler(PermissionDenied)
def _client_error(request: HttpRequest, error: Exception) -> HttpResponse:
    status = 404 if isinstance(error, Http404) else 400 if isinstance(error, BadRequest) else 403
    return api.create_response(request, Error(detail=str(error)).document(), status=status)


# FEATURES lacks these two, because neither has a page under /c/<cluster>/.
for feature in dict.fromkeys(("fleet", *FEATURES, "integrations")):
    for name in ("api", "command_api"):
        if find_spec(module := f"xpviz.features.{feature}.{name}"):
            api.add_router("", f"{module}.router")
