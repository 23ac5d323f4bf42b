"""The meaning of a vendor's error code, a SQLSTATE or an HTTP status."""

from functools import lru_cache

from xpviz.core.diagnosis.errors.meanings import Meaning
from xpviz.core.objects.caching import RECENT, regex

_SEPARATORS = regex(r"[^a-z0-9]")
# Vendors build their codes from the same few words. The patterns are searched in a code that has
# no capitals or separators, and the first match decides.
_CODES = {
    Meaning.THROTTLED: r"throttl|toomanyrequests|requestlimitexceeded|slowdown|ratelimit"
    r"|rateexceeded|throughputexceeded|^resourceexhausted$",
    Meaning.POLICY: r"disallowedby|orgpolicy|policyviolation|constraintviolated"
    r"|securitypolicyviolated"
    r"|vpcservicecontrols|^(?:requestdisallowed|locationisofferrestricted)",
    Meaning.DISABLED: r"(?:service|billing|account|subscription|api)(?:disabled|notenabled)"
    r"|accessnotconfigured|subscriptionregistration|notregistered|optinrequired|readonlydisabled"
    r"|subscriptionrequired|featurenot(?:enabled|available)|pendingverification",
    Meaning.UNAUTHENTICATED: r"unauthenticated|authfailure|authentication(?:failed|error|required)"
    r"|invalid(?:clienttokenid|accesskeyid|identitytoken|signature|credential|authenticationtoken)"
    r"|^invalid(?:grant|client|token|apikey|auth)$|expired(?:authentication)?token|tokenexpired"
    r"|signaturedoesnotmatch|incompletesignature|unrecognizedclient|nocredentialproviders|^aadsts\d"
    r"|missingauthenticationtoken|^unauthorized(?:client)?$|^autherror$|apikeyinvalid"
    r"|requestexpired"
    r"|notauthenticated|idprejected|novalidcredentialsources",
    Meaning.DENIED: r"accessdenied|unauthorized|notauthorized|forbidden|permissiondenied"
    r"|authorization(?:failed|failure|error|requestdenied|permissionmismatch)|scopeinsufficient"
    r"|insufficient(?:permission|privilege|access|scope)|userprojectdenied",
    Meaning.CAPACITY: r"insufficient\w*(?:capacity|addresses)|allocationfailed|skunotavailable"
    r"|poolexhausted|stockout|overconstrained|ipspaceexhausted|subnetisfull|outof\w*capacity",
    Meaning.QUOTA: r"quota|limit(?:exceeded|reached)|^toomany|^max\w+(?:exceeded|reached)",
    Meaning.OVERLAP: r"subnet(?:conflict|range)|rangesoverlap|addressspaceoverlap|cidrconflict",
    Meaning.NAME_HELD: r"softdeleted|deletedrecently|flagmustbesetforrestore",
    Meaning.NAME_TAKEN: r"^(?:bucket|vault|cname)alreadyexists|alreadytaken|name(?:not|un)available"
    r"|(?:dnsrecord|domainname\w*|alreadyin)inuse",
    Meaning.EXISTS: r"(?<!not)exists(?:exception|fault|error)?$|alreadyexist|duplicate|alreadyowned"
    r"|alreadyassociated|namealreadyused",
    Meaning.NOT_FOUND: r"notfound|nosuch|nonexistent|notexist|invalidresourcereference",
    Meaning.IMMUTABLE: r"immutable|changenotallowed|cannotbe(?:changed|modified|updated)"
    r"|^instancecannotbedestroyed|^requiresreplacing",
    Meaning.IN_USE: r"dependencyviolation|deleteconflict|notempty|inuse|scopelocked|cannotdelete"
    r"|cannotbedeleted|hasdependen",
    Meaning.LOCKED: r"acquiringthestatelock",
    Meaning.PROVIDER_BUG: r"^provider(?:produced|returned)|^plugin(?:didnotrespond|crashed)",
    Meaning.BUSY: r"conflict|inprogress|concurrent|(?:invalid|incorrect)\w*(?:state|status)"
    r"|notready"
    r"|aborted|retryable|notcomplete|failedprecondition|preconditionfailed|conditionnotmet|busy",
    Meaning.TIMEOUT: r"timeout|timedout|deadlineexceeded",
    Meaning.SERVER: r"^internal|serviceunavailable|^unavailable$|backenderror|servicefailure"
    r"|server(?:error|exception)|badgateway",
    Meaning.INVALID: r"invalid|validation|malformed|badrequest|missing|required|unsupported|illegal"
    r"|notsupported|outofrange|notvalid|notallowed|incorrect|toolong|toomany|unknownfield"
    r"|conflictingconfiguration|referencetoundeclared",
}
_PATTERNS = {meaning: regex(pattern) for meaning, pattern in _CODES.items()}

# A SQLSTATE or its class, or the number of an error in MySQL or SQL Server.
_SQL = {
    code: meaning
    for meaning, codes in {
        Meaning.UNAUTHENTICATED: "28 1045 1698 18456",
        Meaning.DENIED: "42501 0LP01 1044 1142 1143 1227 1410 229 262 916 15247",
        Meaning.EXISTS: "42P04 42P06 42P07 42710 23505 1007 1050 1062 1801 15023 15025",
        Meaning.NOT_FOUND: "3D000 3F000 42704 42P01 42883 58P01 1049 1133 1141 1146 911",
        Meaning.IN_USE: "55006 2BP01 3702 15138 15434",
        Meaning.QUOTA: "53 54 1040 1203 1226",
        Meaning.BUSY: "40 55 57 25 1205 1213 1290",
        Meaning.UNREACHABLE: "08 2002 2003 2005",
        Meaning.INVALID: "22 42 0A 1064 1470 1819 102",
    }.items()
    for code in codes.split()
}
_STATUSES = {
    400: Meaning.INVALID,
    401: Meaning.UNAUTHENTICATED,
    403: Meaning.DENIED,
    404: Meaning.NOT_FOUND,
    408: Meaning.TIMEOUT,
    409: Meaning.BUSY,
    412: Meaning.BUSY,
    422: Meaning.INVALID,
    429: Meaning.THROTTLED,
    504: Meaning.TIMEOUT,
}
_FIRST_SERVER_STATUS = 500

# Google's operations give a gRPC code as its number.
GRPC = (
    *("OK", "Canceled", "Unknown", "InvalidArgument", "DeadlineExceeded", "NotFound"),
    *("AlreadyExists", "PermissionDenied", "ResourceExhausted", "FailedPrecondition", "Aborted"),
    *("OutOfRange", "Unimplemented", "Internal", "Unavailable", "DataLoss", "Unauthenticated"),
)


def normalise(code: str) -> str:
    return _SEPARATORS.sub("", code.lower())


@lru_cache(maxsize=RECENT)
def of_code(code: str) -> Meaning:
    normalised = normalise(code)
    found = (meaning for meaning, pattern in _PATTERNS.items() if pattern.search(normalised))
    return next(found, Meaning.UNKNOWN)


def of_oauth(code: str) -> Meaning:
    """Any error in a token request, except throttling or a server fault, is a failed login."""
    meaning = of_code(code)
    return meaning if meaning in (Meaning.THROTTLED, Meaning.SERVER) else Meaning.UNAUTHENTICATED


def of_sqlstate(code: str) -> Meaning:
    return _SQL.get(code) or _SQL.get(code[:2], Meaning.UNKNOWN)


def of_sql_number(code: str) -> Meaning:
    return _SQL.get(code, Meaning.UNKNOWN) if code[2:] else Meaning.UNKNOWN


def of_status(status: int) -> Meaning:
    other = Meaning.SERVER if status >= _FIRST_SERVER_STATUS else Meaning.UNKNOWN
    return _STATUSES.get(status, other)
