"""Values that are paired with a credential's name by syntax other than an assignment."""

import re

from xpviz.core.objects.caching import regex
from xpviz.core.redaction import randomness
from xpviz.core.redaction.keys import Meaning, is_credential, is_password, meaning_of
from xpviz.core.redaction.literals import Mask, is_remark, mask_literal, unquoted
from xpviz.core.redaction.secrecy import Secrecy, hides, secrecy_of

# cloud-init's `chpasswd`, whose list is `user:password` lines.
_USER_LIST = regex(r"(\bchpasswd:\s[^|]{0,80}?list: ?\|?)((?>(?:\s++(?:- )?[\w.-]++:\S++)+))")
_USER_LINE = regex(r"(?<=:)(?!RANDOM\b)\S++")
_ELEMENT = regex(r"(<([\w:.-]{1,80}+)(?: [^<>\n]{0,200}+)?>(?:\s{0,80}+<[Vv]alue>)?)([^<]++)(?=</)")
_PARENT_ELEMENT = regex(r"(<(\w{1,80}+)>)((?>(?:\s*+<\w++>[^<]*+</\w++>)+))")
_CHILD_ELEMENT = regex(r"(<(\w++)>)([^<]++)")
_HEADER = regex(r"((?:-H|--header)[ =][\"']([\w-]{1,80}+): )([^\s\"']++)(?=[\"'])")
_ATTRIBUTES = regex(
    r"(\b(?:name|key)=\"([\w.:-]{1,100}+)\"(?: value=\"|>)"
    r"|<name>([\w.-]{1,100}+)</name>\s{0,80}+<value>)([^\"<\n]++)"
)
# A configuration file's `requirepass x`, or a Dockerfile's `ENV DB_PASSWORD x`.
_DIRECTIVE = regex(
    r"(?m)(^[ \t]*+(?:- |ENV |set(?:env)? \$?)?([\w.-]{2,80}+)[ \t]++)"
    r"(\"[^\"\n]*+\"|[^\s=:{(\[|\\][^\s;]*+)(?=;?[ \t]*+\r?$)"
)
_LITERAL = r"(\"[^\"\n]{1,200}+\"|'[^'\n]{1,200}+')"
# A variable's fallback, as in `.password | default "x"`, `password or "x"` and `${PASSWORD:-x}`.
_FALLBACK = regex(
    r"((?<![\w.$-])([\w.$?-]{2,200}?)[\"')\] ]{0,6}+"
    r"(?:(?:\| ?default|or|else|\|\||\?\?|\?:|//) |(?:\| ?default|\.or(?:Value|Else))\())"
    + _LITERAL
)
_LEADING_FALLBACK = regex(rf"(\bdefault ){_LITERAL}(?= \(?([\w.$]{{2,200}}+))")
_SHELL_FALLBACK = regex(r"(\$\{(\w{2,100}+):?[-=])([^}\n]{1,200}+)(?=\})")
# A name and its value as two arguments: `getenv("PASSWORD", "x")`, `dict "password" "x"`.
_ARGUMENTS = regex(
    rf"((?:\w\( ?(?:[\w.]{{1,80}}+, ?)?[\"']([\w.-]{{2,100}}+)[\"'], ?(?:default ?= ?)?"
    rf"|(?<=[\w\"] )\"([\w.-]{{2,100}}+)\" )){_LITERAL}"
)
_CALL = regex(rf"((?<![\w$])((?i:set|with|sensitive)\w{{0,40}}+)\(){_LITERAL}(?=\))")
# An error or a plan that reports a change: `"password" from "a" to "b"`.
_CHANGE = regex(rf"((?<![\w.-])([\w.-]{{2,100}}+)\"? from ){_LITERAL}( to ){_LITERAL}")
# A map that a Go template builds: `"stringData" (dict "a" "x")`.
_DICT = regex(r"(\"([\w.-]{2,100}+)\" \(dict )([^()\n]{1,500}+)")
_DICT_ENTRY = regex(r"(\"([^\"]*+)\" )(?:(\"[^\"]*+\")|\S++)")
_LOOKS_UP = regex(r"\b(?:index|list|eq|ne|has\w*+|pick|omit|get\w*+)\b[^(){}]*+\Z")


def mask_named(text: str, mask: Mask) -> str:
    def named(found: re.Match[str]) -> str:
        prefix, name, value = (group for group in found.groups() if group is not None)
        meaning = Meaning.CREDENTIAL if name == "sensitive" else meaning_of(name)
        unusual = meaning is Meaning.SUSPECT and randomness.is_unusual(value.strip("\"'"))
        secret = meaning is Meaning.CREDENTIAL and not randomness.is_reference(value.strip("\"'"))
        return prefix + mask_literal(value, mask) if secret or unusual else found[0]

    def directive(found: re.Match[str]) -> str:
        name, value = found[2], found[3]
        # Two words can be a sentence as well: "password expired".
        sure = "\n" in text and is_password(name) and not is_remark(value)
        sure = sure or name in ("requirepass", "masterauth") or found[1].lstrip().startswith("ENV")
        return named(found) if sure or randomness.is_unusual(value.strip('"')) else found[0]

    def arguments(found: re.Match[str]) -> str:
        looks_up = found[3] and _LOOKS_UP.search(text, max(found.start() - 100, 0), found.start())
        return found[0] if looks_up else named(found)

    def leading(found: re.Match[str]) -> str:
        return found[1] + mask_literal(found[2], mask) if is_credential(found[3]) else found[0]

    def change(found: re.Match[str]) -> str:
        if not is_credential(found[2]) or found[2].lower().endswith(("secret", "credentials")):
            return found[0]
        return found[1] + mask_literal(found[3], mask) + found[4] + mask_literal(found[5], mask)

    def users(found: re.Match[str]) -> str:
        return found[1] + _USER_LINE.sub(lambda password: mask(password[0]), found[2])

    if "<" in text:
        text = _ELEMENT.sub(named, text)
        text = _PARENT_ELEMENT.sub(lambda found: _mask_section(found, _CHILD_ELEMENT, mask), text)
        text = _ATTRIBUTES.sub(named, text)
    text = _DIRECTIVE.sub(directive, text)
    text = _LEADING_FALLBACK.sub(leading, text)
    text = _SHELL_FALLBACK.sub(named, text)
    text = _USER_LIST.sub(users, text)
    if '"' in text or "'" in text:
        text = _ARGUMENTS.sub(arguments, text)
        text = _CHANGE.sub(change, text) if " from " in text else text
        text = _DICT.sub(lambda found: _mask_section(found, _DICT_ENTRY, mask), text)
        text = _HEADER.sub(named, text)
        text = _CALL.sub(named, text)
        text = _FALLBACK.sub(named, text)
    return text


def _mask_section(section: re.Match[str], entry: re.Pattern[str], mask: Mask) -> str:
    """In `section` and `entry`, the groups are the opening text, the key in it, and the value."""
    above = secrecy_of(section[2], {}, Secrecy.PLAIN, nested=True)

    def masked(found: re.Match[str]) -> str:
        secrecy = secrecy_of(found[2], {}, above, nested=False)
        secret = found[3] and hides(secrecy, unquoted(found[3]))
        return found[1] + mask_literal(found[3], mask) if secret else found[0]

    return section[1] + entry.sub(masked, section[3]) if above >= Secrecy.SECRET else section[0]
