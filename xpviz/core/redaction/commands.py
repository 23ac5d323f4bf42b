"""Credentials among a command's arguments, in a script or in a list."""

import re
from collections.abc import Iterator, Sequence

from xpviz.core.objects.caching import regex
from xpviz.core.redaction import randomness
from xpviz.core.redaction.keys import Meaning, is_credential, is_password, meaning_of
from xpviz.core.redaction.literals import MASK, Mask, is_remark, mask_literal, unquoted

# For each flag, the programs that take a password after it. Related programs share a prefix.
_PROGRAMS = {
    "-p": regex(
        r"(?:mysql|mariadb|mongo)[a-z-]*+|sshpass|login|cqlsh|cypher-shell|rabbitmqadmin|beeline"
        r"|user(?:add|mod)|7z[ar]?|(?:un)?rar"
    ),
    "-P": regex(r"sqlcmd|bcp|[iot]sql|ipmitool|mosquitto_\w++|(?:un)?zip|ssh-keygen"),
    "-a": regex(r"(?:redis|valkey|keydb)-\w++"),
    "-w": regex(r"ldap\w++"),
    "-s": regex(r"(?:ld|sl)appasswd"),
    "-N": regex(r"ssh-keygen"),
    "-k": regex(r"enc"),
    **dict.fromkeys(("-A", "-X", "-c"), regex(r"snmp(?:bulk)?(?:walk|get|set|trap)")),
}
# The position of the password after these words, not counting flags.
_POSITIONS = {
    **dict.fromkeys(("vault login", "operator unseal", "AUTH", "ConvertTo-SecureString"), 1),
    **dict.fromkeys(("add_user", "change_password", "net user", "auth-pass", "set --secret"), 2),
    **dict.fromkeys(("alias set", "host add"), 4),
}
# The first words of a command are enough to identify it.
_MAX_WORDS = 50
# What follows one of these may be `user:password`.
_LOGIN_FLAG = regex(r"-[sSkLfiv]{0,4}u|-[Ua]|--(?:user|username|proxy-user|creds)|-{0,2}auth")
_LOGIN = regex(r"[\"']?[\w.@\\/${}-]{0,80}+[:%,](?!//)(?!\d*+[\"']?\Z)")
_STORES_SECRET = ("secret", "secrets", "SecureString")
_SETS_PASSWORD = regex(r"(?:re)?set-[a-z-]{0,30}password")
_FLAG = regex(r"--?[A-Za-z][\w.-]*+\Z")
_COMMAND = regex(r"(?>(?:[^\n\\]|\\\n?)+)")
_ARGUMENT = regex(
    r"&&|[|;]|(?>(?:\{\{[^{}\n]*+\}\}|(?:(?<![\w\"'])|(?<=-[pP]))(?:\"[^\"\s]*+\"|'[^'\n]{0,80}+')|[^\s|;])+)"
)
_PARTLY_MASKED = regex(r"<redacted:\w++>[,;&|]\w")
_SEPARATORS = ("&&", "|", "||", ";")
_HINT = regex(
    r"(?<![\w-])--?[A-Za-z]|_user |[_-]password | set | SET | add |vault | auth |AUTH "
    r"|net user |auth-pass "
)


def mask_commands(text: str, mask: Mask) -> str:
    def masked(command: re.Match[str]) -> str:
        line = command[0]
        if not _HINT.search(line):
            return line
        words = [word for word in _ARGUMENT.finditer(line) if word[0] != "\\"]
        pieces, done = [], 0
        for index, offset in secret_arguments([word[0] for word in words]):
            start, value = words[index].start() + offset, _trimmed(words[index][0], offset)
            pieces += [line[done:start], mask_literal(value, mask)]
            done = start + len(value)
        return "".join([*pieces, line[done:]])

    return _COMMAND.sub(masked, text) if _HINT.search(text) else text


def secret_arguments(words: Sequence[str], program: str = "") -> Iterator[tuple[int, int]]:
    """Yield the index of each word that holds a credential, and where in the word it starts."""
    seen, countdown, previous = {program}, 0, ""
    for index, written in enumerate(words):
        word, start = _trimmed(written, 0).strip("\"'["), None
        # A password can begin with a dash too.
        is_flag = word[:1] == "-" and not (previous[:1] == "-" and _is_dashed_value(word))
        if word in _SEPARATORS:
            seen, countdown = set(), 0
        elif is_flag:
            start = _offset_in_flag(written, word, seen)
            countdown = _POSITIONS.get(f"{previous} {word}", countdown)
            if "htpasswd" in seen and "b" in word:
                countdown = 2 if "n" in word else 3
        elif countdown == 1:
            is_option_or_path = "=" in word.rstrip("=") or word[:1] == "/"
            start, countdown = (None if is_option_or_path else 0), 0
        else:
            start = _offset_in_argument(written, word, previous, seen)
            position = _POSITIONS.get(word) or _POSITIONS.get(f"{previous} {word}")
            countdown = position or countdown - 1
        if start is not None and start < len(written):
            yield index, start
        if len(seen) < _MAX_WORDS:
            seen.add(word.rpartition("/")[2])
        previous = word


def _takes_password(flag: str, seen: set[str]) -> bool:
    return flag in _PROGRAMS and any(map(_PROGRAMS[flag].fullmatch, seen))


def _is_dashed_value(word: str) -> bool:
    return word[1:2] not in ("-", "p", "P") and "=" not in word and randomness.is_random(word[1:])


def _offset_in_flag(written: str, word: str, seen: set[str]) -> int | None:
    flag, rest = word[:2], word[2:]
    if word.startswith("--from-literal=") and "secret" in seen:
        return written.find("=", written.index("=") + 1) + 1 or None
    name, sign, value = word.partition("=")
    # An assignment in text ends at a comma or an ampersand, and an argument does not.
    if sign and flag == "--" and is_password(name) and _PARTLY_MASKED.match(value):
        return written.index("=") + 1
    if flag not in ("-p", "-P") or not rest:
        return None
    secret = _takes_password(flag, seen) or (randomness.is_random(rest) and "=" not in rest)
    return written.index(flag) + 2 if secret else None


def _offset_in_argument(written: str, word: str, previous: str, seen: set[str]) -> int | None:
    if _follows_flag(previous, word, seen):
        return 0
    if seen >= {"vault", "kv", "put"} or (previous == "--from-literal" and "secret" in seen):
        return written.find("=") + 1 or None
    if previous in ("--value", "--body", "-b") and not seen.isdisjoint(_STORES_SECRET):
        return 0
    if _SETS_PASSWORD.fullmatch(previous) and not is_remark(word):
        return 0
    # For `docker run`, it is a user and a group.
    takes_login = _LOGIN_FLAG.fullmatch(previous) and "run" not in seen
    if takes_login and (login := _LOGIN.match(written)):
        return login.end()
    # As in `aws configure set aws_secret_access_key …`.
    configures = "set" in seen and not seen.isdisjoint(("config", "configure"))
    configures = configures or seen >= {"CONFIG", "SET"}
    return 0 if configures and is_credential(previous) else None


def _follows_flag(flag: str, value: str, seen: set[str]) -> bool:
    if not _FLAG.match(flag) or not value or randomness.is_reference(value):
        return False
    # When short flags are combined, as in `-xw`, the last one takes the value.
    if len(flag) == 3 and _takes_password(f"-{flag[2]}", seen) and flag[1] not in "-uUhD":
        return True
    if len(flag) == 2:
        if _takes_password(flag, seen):
            # A bare `mysql -p` asks for the password, and what follows is the database.
            return seen.isdisjoint(("mysql", "mysqldump", "mariadb")) or randomness.is_unusual(
                value
            )
        if flag in ("-p", "-P") and not seen.isdisjoint(("-u", "-U")) and value[0].isalpha():
            return seen.isdisjoint(("mkdir", "run", "psql")) or randomness.is_unusual(value)
        if flag in ("-p", "-P", "-a", "-w", "-k", "-t"):
            # The password has brackets in it, so only its first part has been hidden so far.
            if MASK.match(value):
                return True
            return randomness.is_unusual(value) and ":" not in value and "/" not in value
        return False
    if flag.startswith(("--no-", "--enable", "--disable", "--skip", "--use")) or "stdin" in flag:
        return False
    meaning = meaning_of(flag)
    if meaning is Meaning.CREDENTIAL and (flag.startswith("--") or is_password(flag)):
        return True
    return meaning in (Meaning.CREDENTIAL, Meaning.SUSPECT) and randomness.is_unusual(value)


def _trimmed(word: str, offset: int) -> str:
    """Return the word from `offset`, without the punctuation of a surrounding list or string."""
    value = word[offset:].rstrip(",")
    if value.endswith(('"]', "']", '")', "')")):
        value = value[:-1]
    quote = value[-1:]
    return value[:-1] if quote in ("'", '"') and unquoted(value) == value else value
