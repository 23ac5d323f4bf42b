"""The facts in an error that lead to its fix. Each function returns "" if the error lacks it."""

from collections.abc import Callable

from xpviz.core.diagnosis.patterns import Extractor
from xpviz.core.objects.words import shortened

_MAX_LENGTH = 250
_CLAUSE = r"((?:[^.;\n]|\.(?=\S)){2,400})"


def _fact(*patterns: str) -> Callable[[str], str]:
    extractors = [Extractor(pattern) for pattern in patterns]

    def find(text: str) -> str:
        found = next(filter(None, (extractor.first(text) for extractor in extractors)), "")
        return shortened(found.rstrip(".,:; "), _MAX_LENGTH)

    return find


action = _fact(
    r"to perform:? ([\w-]{1,60}+:[\w*]++)",
    r"perform action(?:\(s\))? '([^']{1,200}+)'",
    r"(?:[Pp]ermission|Required|[Pp]ermissions?:) [\"'`]?([a-z]\w++[./][\w./]++)",
    r"does not have ([a-z]\w++\.[\w.]++) (?:access|permission)",
    r"does not have (?:secrets|keys|certificates) (\w++) permission",
    r"permission on \S{1,300}: ([a-z]\w++\.[\w.]++)",
    r"permission denied (?:to|for) ([^\n(]{1,100})",
    r"need \(at least one of\) the ([A-Z_, ]{1,100}) privilege",
    r"\b([A-Z]{4,20}) command denied",
)
principal = _fact(
    r"User: (arn:\S++)",
    r"with object id '([^']{1,200}+)'",
    r"(?<![\w.-])([\w.-]{1,100}+@[\w.-]{1,200}gserviceaccount\.com) does not have",
    r"(?:for|to) user [\"']([^\"']{1,200}+)[\"']",
    r"\b[Uu]ser <quoted> cannot",
)
target = _fact(
    r"on resource:? [\"']?([^\s\"']{3,300}+)(?<!with)",
    r"over scope '([^']{1,300}+)'",
    r"permission for '([^']{1,300}+)'",
)
denying_policy = _fact(
    r"explicit deny in an? ([a-z -]{1,40}?(?:policy|boundary))",
    r"because no ((?:service control|resource-based|session|VPC endpoint) policy"
    r"|permissions boundary)",
)
allowed = _fact(
    r"(?:one of|enum value set|(?i:supported|valid|allowed|possible|accepted) (?:values|options)"
    r"(?: are| include)?)(?: the following(?: values)?)?:? \[([^\]]{1,600}+)\]",
    r"(?:be one of|(?i:supported|valid|allowed|possible|accepted) (?:values|options)"
    rf"(?: are| include|(?=:)))(?: the following(?: values)?)?:? {_CLAUSE}",
)
constraint = _fact(rf"\b(?:[Mm]ust|should) {_CLAUSE}")
quota = _fact(
    r"[Qq]uota (?:metric )?'([^']{1,100}+)'",
    r"exceeded quota: ([\w.-]++)",
    r"exceeding approved (.{1,80}?) quota",
    r"quota for (\w{1,60}+):",
    r"(?i:maximum (?:\w+ )?number of) (?!attempts)([\w -]{1,60}?)(?: has| have| is| was"
    r"| reached|[:.,(])",
)
limit = _fact(
    r"\b[Ll]imit(?:ed)?(?::| of| is) ?((?:[\w.]{1,40}=)?\d[\w.]*+)",
    r"(?:quota for \w{1,60}+|number of [\w -]{1,60}+): (\d++)",
)
existing_id = _fact(
    r"resource with the ID <quoted> already exists",
    r"ID of the existing [\w ]{1,40} is ([\w-]++)",
    r"(?:resource|entity) '([^']{1,300}+)' already exists",
    r"(?<!\S)(arn:aws\S++) already exists",
    r"already exists?(?::| with (?:the )?(?:id|ID|name|ARN):?) ['\"]?([\w:/.-]{3,300}+)(?! [a-z])",
    r"(?:with name|called|named|[Dd]atabase|[Rr]ole"
    r"|[Ss]chema) ['\"]?([\w+=,.@/-]{1,200}+)['\"]? already",
)
absent = _fact(
    r"(?i:does not exist|not found): ['\"]?([\w:/.-]{0,300}[:/-][\w.]{1,200}+)",
    r"[\"'`]([^\"'`\s]{1,300}+)[\"'`](?: under [^.]{1,100}?)? "
    r"(?:does not exist|(?:was |is |could )?not (?:be )?found)",
    r"(?<!\S)([\w:/.]{1,200}+[-_][\w:/.-]{1,200}+) (?:does not exist|(?:was |is )?not found)",
)
address = _fact(r"lookup ([\w.-]{1,253}+)", r"dial \w++ (\S{1,300}):\s", r"->(\S{1,100}):\s")
host = _fact(r"https?://(?:[^/@\s]{1,200}+@)?([\w.:-]{1,260}+)")
service = _fact(
    r"apis/api/([\w.]{1,80}\.googleapis\.com)",
    r"\"service\\?\": ?\\?\"([\w.]{1,80}\.googleapis\.com)",
    r"([A-Z][\w ]{1,60} API) has not been used",
    r"namespace '(Microsoft\.[\w.]++|microsoft\.[\w.]++)'",
)
project = _fact(r"used in project ([\w-]++)")
policy = _fact(
    r"(constraints/[\w.]++)",
    r"policyAssignment\\*+\": ?\{\\*+\"name\\*+\": ?\\*+\"([^\"\\]{1,200}+)",
)
address_range = _fact(r"(?<![\d.])(\d{1,3}(?:\.\d{1,3}){3}/\d\d?)")
user_of = _fact(r"(?:being used|in use) by ['\"]?(\S{0,300}/[^\s'\"]{1,200}+)")
lock_id = _fact(r"\bID: ++([\w-]{8,60}+)")
old_value = _fact(r"argument \S{1,200}+ from <quoted> to")
repository = _fact(r"looks like <quoted> is not a valid chart")
role_needed = _fact(r"pq: must ((?:be|have) [^\n(]{1,200})")
chart = _fact(r"(chart .{1,300}?) not found in ")
hook = _fact(r"\b((?:pre|post)-[a-z]{6,8})\b")
job = _fact(r"\bjob ([a-z0-9.-]{1,253}+) failed")
template = _fact(r"([\w./-]{1,200}?/templates/[\w./-]++(?::\d++)?)")
unowned = _fact(r"\A(.{1,400}?) exists and cannot be imported")
