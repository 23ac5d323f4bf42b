"""Whether two scalars mean the same. APIs often return a value in another form than was sent."""

import ipaddress
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from xpviz.core.objects.caching import regex
from xpviz.core.objects.fields import parse_time

_NUMBER = r"(?:\d{1,30}(?:\.\d{0,30})?|\.\d{1,30})"
_QUANTITY = regex(rf"([+-]?{_NUMBER}(?:[eE][+-]?\d{{1,2}})?)([KMGTPE]i|[numkMGTPE])?")
_MULTIPLES = {
    **{unit: Decimal(1000) ** power for power, unit in enumerate("num kMGTPE", -3)},
    **{f"{unit}i": Decimal(1024) ** power for power, unit in enumerate("KMGTPE", 1)},
}
_MILLISECONDS = {"ms": 1, "s": 1000, "m": 60_000, "h": 3_600_000, "d": 86_400_000, "w": 604_800_000}
_SPAN = regex(rf"({_NUMBER})(ms|[smhdw])")
_DURATION = regex(rf"(?:{_SPAN.pattern})+")
_ISO_DURATION = regex(r"P(\d+[DW])?(?:T([\d.HMS]+))?")

_VERSION_KEY = regex(r"(?!.*(?:[tT]ls|TLS|[sS]sl|[pP]rotocol)).*[vV]ersion")
_VERSION_STEP = regex(r"[._+-]")
_FLOATING = frozenset({"latest", "$latest", "default", "$default", "auto"})
_PROTOCOLS = {"-1": "all", "1": "icmp", "6": "tcp", "17": "udp", "58": "icmpv6"}
# An ARN, a Google Cloud self-link or relative name, or an Azure id.
_QUALIFIED = regex(
    r"arn:|(?:https:)?//[\w.-]+(?:\.googleapis\.com/|/(?:[\w/]+/)?projects/)"
    r"|/?(?:projects|organizations|folders|billingaccounts|regions|zones|global|locations"
    r"|subscriptions|hostedzone)/"
)
_SELF_LINK = regex(r"\A(?:https:)?//[\w.-]+/(?:\w+/){0,2}?(?=projects/)")
_SUFFIX = regex(r"(?::\*|/cryptokeyversions/\d+)\Z")
_ONE_PORT = regex(r"\A(\d+)-\1\Z")
_PROJECT = regex(r"\Aprojects/([^/]+)")
_OCTAL = regex(r"\\([0-3][0-7]{2})")
_DIGEST = regex(r"[0-9a-f]{40}|[0-9a-f]{64}")


def as_text(value: Any) -> str:
    """Return a scalar as YAML writes it. Terraform reports 20 as 20.0."""
    if isinstance(value, bool):
        return str(value).lower()
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def same_in_kubernetes(wanted: str, observed: str) -> bool:
    """The API server rewrites quantities, durations and times, and nothing else."""
    return _same_when_parsed(wanted, observed, quantity, milliseconds, _time)


def same_in_cloud(key: str, wanted: str, observed: str) -> bool:
    if _VERSION_KEY.fullmatch(key):
        return _same_version(wanted.lower(), observed.lower())
    if same_in_kubernetes(wanted, observed) or _same_when_parsed(wanted, observed, _network):
        return True
    one, other = _normalised(key, wanted), _normalised(key, observed)
    if one == other or _matches_loosely(key, one, other):
        return True
    return _same_resource(key, *sorted((one, other), key=len))


def _matches_loosely(key: str, wanted: str, observed: str) -> bool:
    """Whether the wanted value is less exact on purpose, and the observed one fits it."""
    if wanted[:1] == "/" and wanted[1:].isdecimal():
        # Google Cloud chooses a range of this size.
        return observed.endswith(wanted)
    if key == "project":
        return wanted.isdecimal() != observed.isdecimal() and bool(observed)
    if key == "taskDefinition":
        # A family without a revision means its latest.
        family, _, revision = observed.rpartition(":")
        return revision.isdecimal() and (family == wanted or _same_resource(key, wanted, family))
    return False


def is_digest_of_text(wanted: str, observed: str) -> bool:
    """Terraform keeps only a hash of some long values, such as an instance's user data."""
    return bool(_DIGEST.fullmatch(observed)) and not _DIGEST.fullmatch(wanted)


def _same_when_parsed(wanted: str, observed: str, *parsers: Callable[[str], object]) -> bool:
    if max(len(wanted), len(observed)) > 64:
        return False
    return any((one := parse(wanted)) is not None and one == parse(observed) for parse in parsers)


def quantity(value: str) -> Decimal | None:
    found = _QUANTITY.fullmatch(value)
    return Decimal(found[1]) * _MULTIPLES[found[2] or " "] if found else None


def milliseconds(value: str) -> Decimal | None:
    if iso := _ISO_DURATION.fullmatch(value):
        value = "".join(iso.groups("")).lower()
    if not _DURATION.fullmatch(value):
        return None
    spans = (Decimal(count) * _MILLISECONDS[unit] for count, unit in _SPAN.findall(value))
    return sum(spans, Decimal())


def _time(value: str) -> float | None:
    return parse_time(value) if value[4:5] == "-" else None


def _network(value: str) -> object:
    try:
        return ipaddress.ip_interface(value) if ":" in value or value.count(".") == 3 else None
    except ValueError:
        return None


def _normalised(key: str, value: str) -> str:
    """Drop case, spacing, a DNS name's last dot and a TXT record's quotes."""
    value = " ".join(value.lower().split()).replace('" "', "").replace('""', "").strip('"')
    value = _OCTAL.sub(lambda escape: chr(int(escape[1], 8)), value)
    value = value.removesuffix(".") or value
    if "://" in value:
        value = value.removesuffix("/")
    if key.lower().endswith(("location", "locations", "region", "regions")):
        return value.replace(" ", "")
    if key.lower().endswith(("portrange", "portranges", "ports")):
        return _ONE_PORT.sub(r"\1", value)
    if key.lower().endswith("time") and value[1:2] == ":":
        return f"0{value}"
    if key.lower().endswith("protocol"):
        return _PROTOCOLS.get(value, value)
    # AWS drops the scheme of an OpenID provider's address, and adds a prefix to a load balancer's.
    return value.removeprefix("https://" if key == "url" else "dualstack.")


def _same_version(wanted: str, observed: str) -> bool:
    """The wanted version may be a prefix or have a wildcard: 13 and 13.x both match 13.7."""
    if wanted in _FLOATING:
        return True
    steps = (_VERSION_STEP.split(each.removeprefix("v")) for each in (wanted, observed))
    return all(one in (other, "x", "*") for one, other in zip(*steps, strict=False))


def is_later_minor(wanted: str, observed: str) -> bool:
    one, other = (
        [int(step) for step in _VERSION_STEP.split(each) if step.isdecimal() and len(step) < 10]
        for each in (wanted, observed)
    )
    return bool(one) and one[:1] == other[:1] and one < other


def _same_resource(key: str, short: str, long: str) -> bool:
    """Whether both name one resource, the first by a name, an id or a shorter path."""
    if not short or not _QUALIFIED.match(long):
        return False
    short, long = (_SUFFIX.sub("", _SELF_LINK.sub("", each)) for each in (short, long))
    if short == long or long.endswith((f"/{short.lstrip('/')}", f":{short}")):
        return True
    projects = [found[1] for each in (short, long) if (found := _PROJECT.match(each))]
    if len(projects) == 2 and projects[0].isdecimal() != projects[1].isdecimal():
        return _PROJECT.sub("", short) == _PROJECT.sub("", long)
    if key.lower().endswith("image") and "/images/" in long:
        # An image family is reported as the image that it stood for.
        family, image = (each.rpartition("/")[2] for each in (short, long))
        stem = family.removesuffix("-amd64").removesuffix("-lts").removesuffix("-latest")
        return ("/family/" in short or "/images/" not in short) and image.startswith(f"{stem}-")
    # A KMS alias is reported as the key that it stands for.
    return "alias/" in short and ":key/" in long
