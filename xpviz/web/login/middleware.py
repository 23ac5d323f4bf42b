"""Sets `request.viewer`, and keeps whoever is not signed in from every view."""

from collections.abc import Callable

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse

from xpviz.sources.cluster.reviews import ReviewFailed
from xpviz.web.login.caller import Caller
from xpviz.web.login.claims import Refused
from xpviz.web.login.identity import identify

Handler = Callable[[HttpRequest], HttpResponse]


def authenticate(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        vars(request)["viewer"] = None
        if settings.AUTH == "none":
            return get_response(request)
        try:
            viewer = identify(Caller.of_request(request), request.path_info)
        except Refused as refusal:
            return JsonResponse({"detail": str(refusal)}, status=401)
        except ReviewFailed:
            return JsonResponse({"detail": "The token cannot be checked."}, status=503)
        if viewer is None:
            return JsonResponse({"detail": "Sign in, or send a bearer token."}, status=401)
        vars(request)["viewer"] = viewer
        return get_response(request)

    return middleware
