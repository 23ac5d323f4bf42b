import os

import django
from channels.routing import ProtocolTypeRouter, URLRouter
from django.urls import path, re_path

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "xpviz.config.settings")
django.setup()

from xpviz.web.serving.handler import ThreadReusingHandler, with_public_url  # noqa: E402
from xpviz.web.sockets.consumer import LiveConsumer  # noqa: E402

_socket = LiveConsumer.as_asgi()
_router = ProtocolTypeRouter(
    {
        "http": ThreadReusingHandler(),
        # The consumer refuses a path that names no cluster.
        "websocket": URLRouter(
            [
                path("c/<cluster>/live", _socket),
                path("live", _socket, {"cluster": None}),
                re_path("", _socket),
            ]
        ),
    }
)
application = with_public_url(_router)
