"""What a field's name says about its value."""

from enum import Enum, auto
from functools import lru_cache

from xpviz.core.objects.caching import RECENT, regex
from xpviz.core.objects.words import word_set


class Meaning(Enum):
    CREDENTIAL = auto()
    SUSPECT = auto()
    """May be a credential or a setting: `stripeKey`, `activationCode`, `tokenGithub`."""
    IDENTIFIER = auto()
    """A name, even under a credential's key and even if it looks random: `secret.name`."""
    DESCRIPTIVE = auto()
    """A setting, even under a credential's key: `credentials.source`."""
    ABOUT = auto()
    """A setting of a credential: `authScheme`, `passwordPolicy`."""
    PLAIN = auto()


_WORD = regex(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
# The text after these words says whose credential it is: `JWT_SECRET_EU`, `tokens.ci`.
_OWNED = regex(
    r"(?:_SECRET|_TOKEN|API_?KEY|CREDS|CREDENTIALS?)_|(?:api|client)(?:Secret|Token)[A-Z]"
    r"|\b(?:secrets|tokens)\.\w++\Z"
)
_PASSWORDS = ("password", "passwd", "passphrase", "passcode", "pass", "pwd", "pw")
_ENDINGS = (*_PASSWORDS, "secret", "token", "credential")
_NOT_PASSWORDS = word_set("bypass compass surpass multipass")
_WHOLE_WORDS = word_set(
    "psk dsn salt pepper auth basicauth masterauth authorization creds cred kubeconfig"
    " dockerconfigjson dockercfg mnemonic connectionstring connstr connstring keytab pgpass netrc"
    " userinfo jsessionid phpsessid wallet"
)
_PHRASES = word_set(
    "connection_string connection_strings conn_string conn_str set_sensitive secret_generator"
    " pass_phrase seed_phrase access_code auth_code pin_code recovery_codes backup_codes"
    " secret_phrase secret_answer secret_word auth_ident erlang_cookie snmp_community"
    " community_string"
)
_KEY_QUALIFIERS = word_set(
    "api access secret private priv signing encryption license licence master shared preshared"
    " account primary secondary auth authorization authentication client admin app application"
    " session storage subscription tls ssh hmac root integration instrumentation ca jwt"
    " deploy principal encrypt decryption unseal gossip fernet aes activation"
)
# A `key` after one of these words is a name, or is public.
_OPEN_KEYS = word_set(
    "public pub kms cache partition hash sort range object s topology idempotency label tag"
    " row foreign dedup authorized publishable"
)
_OPEN_CODES = word_set(
    "status error exit country reason response product zip postal language currency return region"
    " result http locale source zone state"
)
_SUSPECTS = word_set(
    "key code cookie session jwt bearer pat sas signature sig license licence webhook hook hmac"
    " seed pin otp totp community keystore truststore pfx pkcs login authentication oauth secure"
    " sensitive private phrase activation header ticket nonce access signing plaintext api sk cak"
    " assertion"
)
_SUSPECTS_ANYWHERE = word_set("key keys pat sas jwt bearer cookie hmac webhook license licence")
# A credential's name may be followed by these words: `passwordBase64`, `TOKEN_PROD`.
_SUFFIXES = word_set(
    "value data string str base b json yaml pem text plain plaintext raw hash hashed wo content"
    " encoded enc hex prod production prd dev development staging stage stg test qa uat live ci"
    " old new previous next current primary secondary backup ro rw v override confirm confirmation"
    " sha md bcrypt binary bytes blob material"
)
# As in `secureEnvironmentVariables` and `protectedSettings`.
_SECRET_PREFIXES = word_set("secure sensitive protected secret")
_COLLECTIONS = word_set("value setting env environment variable var parameter header literal")
_SECRET_NAME_PREFIXES = word_set("existing pull tls connection external sealed vars env")
_DIGESTS = word_set("checksum sha md digest fingerprint thumbprint etag hash")
_IDS = _DIGESTS | word_set(
    "ref reference selector name namespace kind version id uid uuid guid arn identifier username"
    " email revision commit filename serial hostname kid pattern"
)
# These are identifiers too, but they can also say whose credential it is: `tokens.vault`.
_OBJECT_WORDS = word_set(
    "group user file dir directory image certificate cert crt bundle owner project tenant account"
    " bucket alias domain vault org organization member folder parent"
)
_IDENTIFIERS = _IDS | _OBJECT_WORDS
_DESCRIPTIVE = word_set(
    "source type path mode url uri endpoint region description format policy required"
    " properties enabled enable length item provider method role host port from seconds minutes"
    " hours days ttl timeout count audience status scope issuer prefix suffix database scheme"
    " algorithm size age lifetime duration interval period expiry expiration expires validity time"
    " date at error message reason state phase location store engine strategy class usage spec"
    " action unit limit rotation encoding protocol server address label annotation field property"
    " claim attribute permission level min max minimum maximum characters special symbols numbers"
    " uppercase lowercase prevention encryption complexity optional title jq rule enum manager"
    " volume mount schedule timestamp disabled authentication option setting config env"
    " convert fmt regexp trim join separator math literal used backend driver grant helper"
)


@lru_cache(maxsize=4 * RECENT)
def meaning_of(key: str) -> Meaning:
    words = words_of(key)
    if words in ((), ("api",)):
        return Meaning.PLAIN
    is_digest = words[0] == "checksum" or words[-1] in _DIGESTS
    if is_digest and not any(map(_is_password, words)):
        return Meaning.IDENTIFIER
    # `existingSecretKey` and `fromConnectionSecretKey` name an entry of a Secret.
    if words[0] == "existing" or words[-3:-1] == ("connection", "secret"):
        return Meaning.IDENTIFIER
    if "/" in key[1:] and "." in key.partition("/")[0]:
        # An annotation's domain names its tool.
        words = words_of(key.partition("/")[2]) or words
    # In Terraform, only secret fields have a write-only variant, `…_wo`.
    if key == "plaintext" or (words[-1] == "wo" and words[-2:-1] not in ((), ("id",))):
        return Meaning.CREDENTIAL
    if words[-2:] == ("secret", "files") or words[-3:] == ("auth", "user", "info"):
        return Meaning.CREDENTIAL
    if words[1:] and words[0] in _SECRET_PREFIXES and _is_among(words[-1], _COLLECTIONS):
        return Meaning.CREDENTIAL
    # As in `tokenForCI` and `passwordsByRole`.
    if (
        words[-2:-1] in (("for",), ("by",), ("per",))
        and _by_ending(words[:-2]) is Meaning.CREDENTIAL
    ):
        return Meaning.CREDENTIAL
    while (meaning := _by_ending(words)) is None and words[1:] and words[-1] in _SUFFIXES:
        words = words[:-1]
    return meaning or _by_other_words(words, key)


def _by_other_words(words: tuple[str, ...], key: str) -> Meaning:
    """Classify a name that does not end in a word for a credential, but may contain one."""
    last = words[-1]
    if _is_among(last, _IDENTIFIERS):
        # One password for each user: `PASSWORD_USER`.
        is_per_user = last == "user" and any(map(_is_password, words))
        return Meaning.SUSPECT if is_per_user else Meaning.IDENTIFIER
    hinted = any(_by_ending(words[:at]) is Meaning.CREDENTIAL for at in range(1, len(words)))
    if _is_among(last, _DESCRIPTIVE):
        is_hook = last in ("url", "uri") and any(word.endswith("hook") for word in words)
        return Meaning.ABOUT if is_hook or (hinted and last != "url") else Meaning.DESCRIPTIVE
    # At the start, `pass` is a verb: `passHostHeader`.
    if any(map(_is_password, words[1:] if words[0] == "pass" else words)):
        return Meaning.CREDENTIAL
    if _OWNED.search(key) and last != "header":
        return Meaning.CREDENTIAL
    suspect = _is_among(last, _SUSPECTS) or not _SUSPECTS_ANYWHERE.isdisjoint(words)
    return Meaning.SUSPECT if hinted or suspect else Meaning.PLAIN


def _is_among(word: str, vocabulary: frozenset[str]) -> bool:
    return word in vocabulary or word.removesuffix("s") in vocabulary


def _by_ending(words: tuple[str, ...]) -> Meaning | None:
    before, last = ("", "", *words)[-2:]
    singular = last.removesuffix("s")
    if singular == "secret" and before in _SECRET_NAME_PREFIXES:
        return Meaning.IDENTIFIER
    if last == "tokens" and before in ("max", "http", "dkim", "min", "input", "output"):
        return Meaning.DESCRIPTIVE
    if singular == "token" and before in ("page", "next", "continue", "idempotency", "creation"):
        return Meaning.IDENTIFIER
    if _is_among(last, _WHOLE_WORDS) or _is_password(last) or singular.endswith(_ENDINGS):
        return Meaning.CREDENTIAL
    if singular == "key" and (before == "password" or words[-3:-1] == ("password", "secret")):
        return Meaning.ABOUT
    if singular.endswith("key"):
        qualifier = singular.removesuffix("key") or before
        if qualifier.endswith(("api", "access", "secret")):
            return Meaning.CREDENTIAL
        if qualifier in _OPEN_KEYS or "kms" in words:
            return Meaning.IDENTIFIER
        return Meaning.CREDENTIAL if qualifier in _KEY_QUALIFIERS else Meaning.SUSPECT
    if last == "login" and before.startswith("admin"):
        return Meaning.IDENTIFIER
    if last in ("sasuri", "sasurl") or f"{before}_{last}" in _PHRASES:
        return Meaning.CREDENTIAL
    if singular == "code" and before in _OPEN_CODES:
        return Meaning.IDENTIFIER
    if (before, last) == ("secret", "id"):
        return Meaning.SUSPECT if {"vault", "role", "approle"}.intersection(words) else None
    return None


def _is_password(word: str) -> bool:
    return word not in _NOT_PASSWORDS and word.endswith((*_PASSWORDS, "passwords"))


@lru_cache(maxsize=RECENT)
def words_of(key: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _WORD.findall(key[-200:]))


def last_word(key: str) -> str:
    return "".join(words_of(key)[-1:])


def is_credential(key: str) -> bool:
    return meaning_of(key) is Meaning.CREDENTIAL


def names_object(key: str) -> bool:
    return _is_among(last_word(key), _OBJECT_WORDS)


def is_password(key: str) -> bool:
    """Unlike other words for credentials, these are never followed by an object's name."""
    return is_credential(key) and any(map(_is_password, words_of(key)))
