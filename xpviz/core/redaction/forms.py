"""Credentials that can be recognised by their format or by the syntax around them."""

import re
from functools import cache, lru_cache

from xpviz.core.objects.caching import regex
from xpviz.core.redaction import randomness
from xpviz.core.redaction.literals import Mask

# Every repetition below is bounded or cannot overlap its neighbour, so matching stays linear.
_PRIVATE_KEY = regex(
    r"-----BEGIN [A-Z0-9 ]{0,30}(?:PRIVATE KEY|Static key)[A-Z0-9 ]{0,10}-----(?s:.*?)"
    r"(?:-----END [\w ]{1,50}-----|\Z)"
)
_KNOWN = regex(
    r"(?<![\w-])(?:eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*"
    r"|(?:AKIA|ASIA)[A-Z0-9]{16}\b|AGE-SECRET-KEY-1\w++|[\w.~-]{3}[78]Q~[\w.~-]{30,}+"
    r"|(?:gh[pousr]_|github_pat_|[sr]k_(?:live|test)_|whsec_)\w{10,}|AIza[\w-]{35}"
    r"|(?:do[opr]_v1_|dapi|shp(?:at|ss|ca)_|pul-|rubygems_|sntry[su]_|key-)[0-9a-f]{32,}+"
    # As bare base64: a private key, PKCS #12, a Java key store, an Oracle wallet or a keytab.
    r"|(?:MIACAQMw|MC4CAQAw|MHcCAQEE|/u3\+7QAAAA|zs7OzgAAAA|ofhON[gw]AAAA|BQIAAA)[\w+/=]{20,}+"
    r"|MI[IG][\w+/]{0,3}(?:IBAzCC|IBADAN|IBAAK|gEAMB|AgEAMB)[\w+/=]{20,}+"
    r"|xox[abeprs]-\d[\w-]{10,}+"
    # Object names can begin like these, but have no capitals.
    r"|(?:gl[a-z]{2,5}-|xox[abeprs]-|xapp-|hv[sb]\.|ya29\.|sk-|GOCSPX-|tskey-|dckr_pat_|NRAK-)"
    r"(?=[\w-]{0,80}[A-Z])[\w-]{18,})"
    r"|\$(?:2[abxy]|apr1|[156y]|argon2id?|scrypt|pbkdf2[\w-]{0,9})\$[\w./$=,+]{16,}+"
    r"|\{S?SHA\d{0,3}\}[\w+/=]{16,}+|SCRAM-SHA-256\$[\w+/=:$]{16,}+"
    r"|(?:\bmd5[0-9a-f]{32}|\*[0-9A-F]{40})\b"
)
# Each entry has lower-case words and a pattern. The pattern is tried only if the text has one of
# the words. Its two groups are the text before the credential, and the credential.
_IN_CONTEXT = (
    # A URL's password may hold any character, so it reaches to the last `@`.
    (
        "@",
        r"(://(?:<[\w:-]{1,80}+>|[^\s:/@<]{0,200}+)(?:@[\w.-]{1,100}+)?:)"
        r"(?!\d{1,5}(?:[/?#\"',\s]|\Z))"
        r"((?:(?!://|\",|\":)\S){1,300}|[^\s/\"@]++)(?=@(?![:@]))",
    ),
    # A DSN without a scheme. Unlike `user:ann@example.org`, it has a port or a database.
    ("@", r"((?<![\w:/.<-])[\w.-]{1,80}+:)(?!//)(\S{1,200}?)(?=@(?:tcp6?|unix)?\([\w/\[])"),
    (
        "@",
        r"((?<![\w:/.<-])[\w.-]{1,80}+:)(?!//)([^\s/:\"']{4,200})(?=@(?!sha\d)[\w.-]++(?::\d{2,5}\b|/[A-Za-z]))",
    ),
    ("@", r"((?<![\w:/.<-])\w{1,80}+/)([^\s/:\"']{4,200})(?=@(?!sha\d)[\w.-]++:\d{4,5}[/:])"),
    ("oracle sqlplus", r"(\b(?:jdbc:oracle:\w{3,4}:|sqlplus (?:-\w )?)\w{1,80}+/)(\S{1,200})(?=@)"),
    # If a password has a slash in it, Go reports its first part as an invalid port.
    ("port", r"(invalid port \\*+\":)(?!\d++\\*+\")([^\"\\\n]++)(?=\\*+\" after host)"),
    (
        "authorization",
        r"(\b(?i:authorization)\\?[\"']?\]?(?:: ?|=| = )\[?\\?[\"']?(?!failed|error|denied|header)"
        r"[A-Za-z][\w-]{1,20}+ )(?![a-z]++(?:[ ,.:]|\Z))((?>(?:\w++=\"[^\"\n]*+\"|[^\s\"'\\\]])+))",
    ),
    (
        "authorization",
        r"(\b(?i:authorization)[\"']?,? [\"']?[A-Z][\w-]{1,20}+ )"
        r"(?=[\w.~+/-]{0,80}\d)([\w.~+/=-]{16,}+)",
    ),
    ("cookie:", r"(\b(?i:cookie): [\w.-]{1,80}+=)([^\s;\"'\\]{8,}+)"),
    ("bearer basic", r"(\b(?:Bearer|Basic) (?=[\w.~+/-]{0,80}[\d=]))([\w.~+/=-]{12,})"),
    (
        "hook telegram sig",
        r"(hooks\.slack\.com/\w{1,20}/|/api/webhooks/\d++/|/IncomingWebhook/|api\.telegram\.org/bot"
        r"|[?&](?:sig|(?:X-Amz-|X-Goog-)?Signature)=)([\w/%+=:-]{12,})",
    ),
    ("&p=", r"([?&]u=[\w.@-]{1,80}+&p=)([^\s&\"']++)"),
    # SQL, and errors that quote a rejected value.
    (
        "password identified secret_access_key",
        r"(\b(?i:password|identified(?: with \w{1,40})? (?:by|as)|secret_access_key) N?')"
        r"([^'\n]++)(?=')",
    ),
    ("password", r"((?i:\bset password for) \S{1,200}+ ?= ?(?:PASSWORD\()?')([^'\n]++)"),
    ("identified", r"(\bIDENTIFIED BY )(?!PASSWORD)([^\s\"';]++)"),
    (
        "pass psk secret key identified",
        r"((?i:password|passwd|passphrase|\bpsk|client secret|api key|identified by)"
        r"(?: is| was| to)? \\?[\"'`])([^\s\"'`\\][^\"'`\\\n]*+)(?=\\?[\"'`](?! not found|\w))",
    ),
    # ODBC, .netrc, .pgpass, OpenSSL and Redis.
    ("={", r"(\b(?i:pwd|password)=\{)(?!\{)((?>(?:[^}\n]|\}\}){1,200}))(?=\}(?:;|\Z))"),
    (
        "password",
        r"(\b(?:machine|login) \S{1,200}+(?: account \S{1,200}+)?\s{1,20}+password[ \t]++)(\S++)",
    ),
    (
        ":",
        r"((?<![^\s\"'])(?!(?:[\da-f]{1,4}:){4})"
        r"[\w.*-]{1,200}+:(?:\d{4,5}|\*):[\w*-]{1,80}+:[\w.@*-]{1,80}+:)"
        r"([^\s\"']++)",
    ),
    # The flags of Windows programs, and a parameter that Bicep marks as secure.
    ("/p", r"( /(?i:p|pwd?|pass|password):)([^\s\"'/=][^\s\"'=]*+)(?!=)"),
    (
        "@secure",
        r"(@secure\(\)\s{1,80}+(?:@[^\n]{1,200}+\s{1,80}+){0,3}param \w++ \w++ = ')([^'\n]++)",
    ),
    ("pass:", r"(-pass(?:in|out|word)? pass:)([^\s\"']++)"),
    ("user", r"(?m)(\bSETUSER [^\n><]{1,80}>|^user \S{1,80} on [^\n><]{0,80}>)([^\s\"']++)"),
    # A user and a password as a call's two arguments.
    (
        "auth login credential userpassword",
        r"((?i:auth|login|credentials?|userpassword) ?=? ?\("
        r"(?:\"[^\"\n]{0,80}+\"|'[^'\n]{0,80}+'|[\w.]{1,80}+), ?[\"'])([^\"'\n]++)",
    ),
    ("login=", r"(\blogin=[\w.@-]{1,80}+:)([^\s,;&\"']++)"),
    (
        "<<<",
        r"((?i:password|passwd|login|token|stdin)[^\n<]{0,80}+<<< ?[\"'])([^\s\"']++)(?=[\"'])",
    ),
    # What a script pipes into a login, or writes to a credential's file.
    (
        "echo printf",
        r"(\b(?:echo|printf) (?:-\w )?[\"']?[\w$.{}-]{1,80}+:)([^\s\"']{1,200}+)"
        r"(?=[\"']? ?(?:\| ?(?:sudo )?chpasswd|>>? ?\S{0,80}(?:passw|cred|secret|auth)))",
    ),
    (
        "echo printf",
        r"(\b(?:echo|printf) (?:-\w )?[\"']?)([^\s\"':]{1,200}+)(?=[\"']? ?(?:\|[^\n|]{0,120}"
        r"(?:-stdin|sudo -S|with-token|kinit|login|realm join|passw|cryptsetup)"
        r"|>>? ?\S{0,80}(?:passw|token|secret)))",
    ),
)
_NEEDED = {word for needed, _ in _IN_CONTEXT for word in needed.split()}
# Without a scheme, a port or a database. Policies write a member as `user:ann@example.org`.
_LOGIN = regex(
    r"((?<![\w:/.<-])(?!(?i:user|group|serviceAccount|mailto|email|smtp|sip):)[\w.-]{1,80}+:)"
    r"([^\s/:@\"']{6,200}+)(?=@[a-z][\w-]*+\.[a-z])"
)
_URL_USER = regex(r"(?<=://)([^\s:/@\"'<]{8,200}+)(?=(?::[^\s/@]{0,40})?@)")
# Every known format has a run of characters like this.
_LONG_RUN = regex(r"[\w.~+/$=,-]{14}")
_HEX_KEY = regex(r"[0-9a-f]{32}-")
_LONG_WORD = regex(r"(?<![\w.~+/-])[\w.~+/-]{24,200}+(?![\w.~+/-])")


def mask_forms(text: str, mask: Mask) -> str:
    if "-----BEGIN" in text:
        text = _PRIVATE_KEY.sub(lambda found: mask(found[0]), text)
    if _LONG_RUN.search(text):
        text = _KNOWN.sub(lambda found: mask(found[0]), text)
        text = _LONG_WORD.sub(
            lambda word: mask(word[0]) if _is_detected(word[0]) else word[0], text
        )
    for pattern in _patterns_for(frozenset(filter(text.lower().__contains__, _NEEDED))):
        text = pattern.sub(lambda found: found[1] + mask(found[2]), text)
    if "@" in text:
        text = _LOGIN.sub(
            lambda found: (
                found[1] + mask(found[2]) if randomness.is_unusual(found[2]) else found[0]
            ),
            text,
        )
        text = _URL_USER.sub(lambda user: mask(user[0]) if _is_token(user[0]) else user[0], text)
    return text


@lru_cache(maxsize=512)
def _patterns_for(words: frozenset[str]) -> list[re.Pattern[str]]:
    return [regex(pattern) for needed, pattern in _IN_CONTEXT if words & set(needed.split())]


def _is_token(user: str) -> bool:
    return randomness.is_random(user) or (len(user) >= 16 and randomness.is_unusual(user))


def _is_detected(word: str) -> bool:
    """Only whole words of limited length are tested, so that no detector pattern can be slow."""
    if (word.isalnum() and word.islower()) or not (
        randomness.is_random(word) or _HEX_KEY.match(word)
    ):
        return False
    return any(pattern.fullmatch(word) for pattern in _detector_patterns())


@cache
def _detector_patterns() -> list[re.Pattern[str]]:
    """These are loaded at first use, because the import takes a tenth of a second."""
    from detect_secrets.plugins import (
        artifactory,
        aws,
        discord,
        github_token,
        mailchimp,
        npm,
        sendgrid,
        slack,
        square_oauth,
        stripe,
    )

    detectors = (
        artifactory.ArtifactoryDetector,
        aws.AWSKeyDetector,
        discord.DiscordBotTokenDetector,
        github_token.GitHubTokenDetector,
        mailchimp.MailchimpDetector,
        npm.NpmDetector,
        sendgrid.SendGridDetector,
        slack.SlackDetector,
        square_oauth.SquareOAuthDetector,
        stripe.StripeDetector,
    )
    return [pattern for detector in detectors for pattern in detector.denylist]
