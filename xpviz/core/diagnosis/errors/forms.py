"""The forms in which SDKs, servers and tools write an error.

A pattern may have the groups `code`, `status` and `sentence`. Without `sentence`, the sentence is
what follows the match. Every repetition is bounded or possessive, so none can backtrack for long.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from xpviz.core.diagnosis.errors import codes
from xpviz.core.diagnosis.errors.meanings import Meaning
from xpviz.core.objects.caching import regex


class Form(NamedTuple):
    name: str
    marker: str
    """Text that every match has. Looking for it is much faster than the pattern."""
    pattern: re.Pattern[str]
    meaning: Callable[[str], Meaning] = codes.of_code
    code: str = ""
    """The code, for a form that has none of its own."""


_CODE = r"(?P<code>[A-Za-z][\w.]{1,80}+)"
_STATUS = r"(?P<status>[45]\d\d)\b"
_NO_SENTENCE = r"(?P<sentence>)"
# A message that is nested in another has its quotes and line ends escaped, once for each level.
_Q = r'\\{0,7}+"'
_GAP = r"(?>(?:\s|\\{1,4}+[nrt]){0,80})"
_STRING = r'(?P<q>\\{0,7}+)"(?P<sentence>(?s:.){0,3000}?)(?:(?<!\\)(?P=q)"|\Z)'
_OTHER_KEYS = rf"(?:{_GAP}{_Q}\w{{1,30}}+{_Q}: ?(?:null|\d++|{_Q}[^\"\\]{{0,300}}+{_Q}),){{0,4}}?"
_PHRASES = (
    "Bad Request|Unauthorized|Payment Required|Forbidden|Not Found|Method Not Allowed|Conflict"
    "|Unprocessable Entity|Too Many Requests|Internal Server Error|Bad Gateway"
    "|Service Unavailable|Gateway Time-?out|Precondition Failed"
)
_DIAGNOSTICS = (
    r"Error acquiring the state lock|Instance cannot be destroyed|Plugin did not respond"
    r"|Provider (?:produced|returned) (?:inconsistent|invalid) [a-z ]{1,30}+"
    r"|Unsupported (?:argument|attribute|block type)|Missing required argument"
    r"|No value for required variable|Reference to undeclared [a-z ]{1,20}+"
    r"|Invalid (?:value for (?:input )?variable|combination of arguments|function argument|index)"
    r"|Invalid Attribute [A-Za-z ]{1,20}+|Incorrect attribute value type"
    r"|Conflicting configuration arguments|No valid credential sources found"
)


def _form(
    name: str, marker: str, pattern: str, means: Meaning | None = None, code: str = ""
) -> Form:
    return Form(name, marker, regex(pattern), (lambda _: means) if means else codes.of_code, code)


def _sql(marker: str, pattern: str, meaning: Callable[[str], Meaning]) -> Form:
    return Form("sql", marker, regex(pattern), meaning)


_AWS = (
    _form("aws", "api error ", rf"api error {_CODE}: ?"),
    _form(
        "aws",
        "StatusCode: ",
        rf"StatusCode: {_STATUS}, (?>(?:(?:Request|Host)ID: [^,]{{0,200}}+, ){{0,2}}){_CODE}: ?",
    ),
    _form(
        "aws",
        "<Code>",
        rf"<Code>{_CODE}</Code>{_GAP}(?:<Message>)?(?P<sentence>[^<]{{0,3000}}+)",
    ),
    _form("aws", "An error occurred (", rf"An error occurred \({_CODE}\) when [^:]{{1,120}}+: "),
)
_GOOGLE = (
    _form("google", "googleapi: ", rf"googleapi: (?:got HTTP response code |Error ){_STATUS}:? ?"),
    _form(
        "google",
        "googleapi: ",
        r"(?<=, )(?P<code>[a-z]++(?>(?:[A-Z][a-z]++)+)"
        r"|forbidden|invalid|conflict|required|duplicate)"
        rf"(?=\s*+(?:\[\]\}}|:|\Z)| ?\n|\.?\Z){_NO_SENTENCE}",
    ),
    _form("google", "Reason: ", rf"\bReason: {_CODE}, Message: "),
    _form(
        "google",
        "google",
        rf"\b(?:reason|status)(?:{_Q}: ?{_Q}| = )(?P<code>[A-Za-z_]{{4,60}}+){_NO_SENTENCE}",
    ),
    _form("google", "Error code ", r"Error code (?P<code>\d\d?), message: "),
)
_AZURE = (
    _form("azure", "Code=", rf"\bCode={_Q}{_CODE}{_Q} Message={_STRING}"),
    _form("azure", "ERROR CODE: ", rf"ERROR CODE: {_CODE}{_NO_SENTENCE}"),
    _form("azure", "with error: ", rf"status {_STATUS}[^:\n]{{0,60}} with error: {_CODE}: "),
    _form("azure", "Code: ", rf"\bCode: {_Q}{_CODE}{_Q}{_GAP}Message: {_STRING}"),
    _form("azure", "AADSTS", r"\b(?P<code>AADSTS\d{4,9}+): "),
)
_JSON = (
    _form(
        "json",
        "ode",
        rf"\"(?:[Cc]ode|errorCode){_Q}: ?{_Q}{_CODE}{_Q},{_OTHER_KEYS}{_GAP}"
        rf"{_Q}(?:[Mm]essage|errorMessage){_Q}: ?{_STRING}",
    ),
    *(
        Form("oauth", marker, regex(pattern), codes.of_oauth)
        for marker, pattern in {
            "error_description": rf"\"error{_Q}: ?{_Q}{_CODE}{_Q},{_GAP}"
            rf"{_Q}error_description{_Q}: ?{_STRING}",
            "oauth2: ": rf"oauth2: {_Q}{_CODE}{_Q}(?: {_STRING})?",
        }.items()
    ),
)
_KUBERNETES = (
    _form(
        "kubernetes",
        " is invalid: ",
        rf"(?<![\w.])(?=[A-Z][\w.]{{0,200}}+ {_Q}[^\"\\]{{0,253}}+{_Q} is invalid: )",
        Meaning.INVALID,
        "Invalid",
    ),
    _form(
        "kubernetes",
        "not declared in schema",
        r"(?<![^\s:])(?=\.[^\s:]{1,300}+: field not declared in schema)",
        Meaning.INVALID,
        "BadRequest",
    ),
    _form(
        "kubernetes", "strict decoding", r"strict decoding error: ", Meaning.INVALID, "BadRequest"
    ),
    _form("kubernetes", "denied ", r"denied (?:the )?request:\s*+", Meaning.POLICY, "Forbidden"),
    _form(
        "kubernetes",
        "exceeded quota: ",
        r"is forbidden: (?=exceeded quota: )",
        Meaning.QUOTA,
        "Forbidden",
    ),
    _form(
        "kubernetes",
        "is forbidden: ",
        rf"is forbidden: (?=[Uu]ser {_Q})",
        Meaning.DENIED,
        "Forbidden",
    ),
    _form(
        "kubernetes",
        '" already exists',
        rf"(?:\A|(?<=: ))(?=[a-z][a-z0-9.]{{1,200}}+ {_Q}[^\"\\]{{1,253}}+{_Q} already exists\Z)",
        Meaning.EXISTS,
        "AlreadyExists",
    ),
)
_TERRAFORM = (
    _form("terraform", "", rf"(?:\A|(?<=: )|(?<=\{{0 ))(?=(?P<code>{_DIAGNOSTICS}))"),
    _form(
        "terraform",
        "requires replacing",
        r"update requires replacing it: ",
        Meaning.IMMUTABLE,
        "RequiresReplace",
    ),
    _form(
        "terraform",
        "needs to be imported",
        rf"(?=[Aa] resource with the ID {_Q}[^\"]{{1,1000}}+\" already exists)",
        Meaning.EXISTS,
        "ImportAsExists",
    ),
)
# Helm has no codes, but these words are its own and not a chart's.
_HELM = tuple(
    _form("helm", marker, rf"\b(?={pattern})", means, code)
    for marker, pattern, means, code in (
        ("chart ", rf"chart {_Q}[^\n]{{1,300}}? not found in ", Meaning.NOT_FOUND, "ChartNotFound"),
        (
            "chart repository",
            r"looks like \S{1,300} is not a valid chart",
            Meaning.NOT_FOUND,
            "BadRepository",
        ),
        ("another operation (", r"another operation \(install", Meaning.LOCKED, "Pending"),
        ("re-use a name", "cannot re-use a name that", Meaning.EXISTS, "NameInUse"),
        (
            "cannot be imported into",
            rf"[A-Z]\w{{1,60}}+ {_Q}[^\n]{{1,400}}? exists and cannot be imported into",
            Meaning.EXISTS,
            "NotOwned",
        ),
        (
            "-",
            r"(?:pre|post)-[a-z]{6,8} hooks failed: |failed (?:pre|post)-[a-z]{6,8}: ",
            Meaning.SERVER,
            "Hook",
        ),
        ("values don't meet", "values don't meet the spec", Meaning.INVALID, "ValuesSchema"),
        (
            "/templates/",
            r"(?:template:|execution error at|(?:YAML )?parse error (?:at"
            r"|on)) \(?\S{1,100}/templates/",
            Meaning.INVALID,
            "Template",
        ),
    )
)
_SQL = (
    _sql(
        "pq: ",
        r"\bpq: (?P<sentence>[^\n]{1,1000}?) \((?P<code>\d[0-9A-Z]{4})\)",
        codes.of_sqlstate,
    ),
    _sql(
        "SQLSTATE ",
        r"\b(?:ERROR|FATAL): (?P<sentence>[^\n]{1,1000}?) \(SQLSTATE (?P<code>\w{5})\)",
        codes.of_sqlstate,
    ),
    _sql("Error ", r"\bError (?P<code>\d{4})(?: \(\w{5}\))?: ", codes.of_sql_number),
    _sql(
        "mssql: ",
        r"\bmssql: (?P<sentence>[^\n]{1,1000}?) \((?P<code>\d{3,5})\)",
        codes.of_sql_number,
    ),
)
_NETWORK = (
    _form(
        "network",
        "dial ",
        r"\b(?=dial (?:tcp|udp)[46]?(?:: lookup | )[^\n]{1,400}?: (?:connect: )?"
        r"(?P<code>connection refused|no such host|i/o timeout|connection timed out"
        r"|no route to host|network is unreachable|server misbehaving))",
        Meaning.UNREACHABLE,
    ),
    _form(
        "network",
        "read tcp ",
        r"\b(?=read tcp \S{1,120} (?:read: )?(?P<code>connection reset by peer|i/o timeout))",
        Meaning.UNREACHABLE,
    ),
    _form("network", "x509: ", r"\b(?=x509: )", Meaning.CERTIFICATE, "x509"),
)

FORMS = (
    *_AWS,
    *_GOOGLE,
    *_AZURE,
    *_JSON,
    *_KUBERNETES,
    *_TERRAFORM,
    *_HELM,
    *_SQL,
    *_NETWORK,
    _form("grpc", "rpc error: ", rf"rpc error: code = {_CODE} desc = "),
)

# Version 1 of AWS's SDK writes only `Code: sentence`, and so do tools that quote a code.
BARE = _form(
    "aws",
    ": ",
    r"(?:\A|(?<=: )|(?<=\{0 ))(?!(?:Get|List|Describe|Create|Put|Update|Set|Read)[A-Z])"
    r"(?P<code>Throttling|Unauthenticated|Unauthorized"
    r"|[A-Z]{1,8}+[a-z0-9]++\.?[A-Z][A-Za-z0-9.]{1,80}+):(?:\s|\Z)",
)
SDK_STATUS = regex(
    rf"(?:\bStatus(?:Code)?[=:] ?|\bstatus code: |RESPONSE |unexpected status ){_STATUS}"
)
HTTP = regex(
    r"(?i:status[ _]?code|status|http(?:/[\d.]{1,3})?|response(?: code)?|\berror|\bcode)"
    rf"(?:{_Q})?(?: of| was| is)?[:= (]{{1,3}}+{_STATUS}"
    rf"|(?<![\w./-])(?P<named>[45]\d\d)[ :(]{{1,2}}+(?:{_PHRASES})"
    r"|\b(?:GET|POST|PUT|PATCH|DELETE|HEAD) \S{1,500}+ (?P<after>[45]\d\d)\b"
    r"|\]\[(?P<swagger>[45]\d\d)\]"
)
OPERATION = regex(
    r"operation error ([\w -]{1,60}+): (\w++)"
    r"|\b(\w{1,80}+)#(\w++): "
    r"|when calling the ()(\w++) operation"
    r"|\bperforming ()([A-Z]\w++): "
    rf"|\"method(?:Name)?{_Q}: ?{_Q}()([\w.]{{8,200}}+)"
)
REQUEST = regex(
    r"\b(GET|POST|PUT|PATCH|DELETE|HEAD|Get|Post|Put|Patch|Delete) \\*+\"?(https?://[^\s\"\\?]++)"
)
