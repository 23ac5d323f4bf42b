"""The script's times are seconds from the demo's start; the backstory's are negative."""

from xpviz.sources.demo.builders import Family

MINUTE, HOUR = 60, 3600

Scene = tuple[float, Family]
"""From a moment on, what there is of the family's first object."""
