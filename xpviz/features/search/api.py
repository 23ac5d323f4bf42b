from xpviz.features.resources.api import router
from xpviz.features.resources.schemas import Hits

__all__ = ["Hits", "router"]
