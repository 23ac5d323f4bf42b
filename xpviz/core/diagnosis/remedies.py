"""The statement and the advice for each `Meaning` of a provider's error."""

from collections.abc import Callable
from typing import NamedTuple

from xpviz.core.diagnosis.errors import Meaning, ParsedError, facts, wording
from xpviz.core.diagnosis.errors.meanings import CALLER_FAULTS
from xpviz.core.diagnosis.patterns import Extractor, MessagePattern
from xpviz.core.objects import names
from xpviz.core.objects.caching import regex
from xpviz.core.objects.words import listed

_SNAKE = regex(r"_([a-z0-9])")
_SESSIONS = MessagePattern(r"being accessed by other users|currently in use")
_PROTECTED = MessagePattern(r"(?:deletion|termination).?protection|protected|scopelocked")
_NOT_EMPTY = MessagePattern(r"not ?empty|force_destroy|still contains")
RETRY_NOTE = "The provider retries by itself."
_REQUIRED = MessagePattern(r"required (?:value|argument|field)|no such field|no value for required")
_WRONG_REGION = MessagePattern(
    r"incorrect region|permanentredirect|illegallocationconstraint|region \S{1,40} is wrong"
)
# Go's templates and its fmt package print these in place of a missing value.
_UNSET_VALUE = Extractor(r"(<no value>|%!\w\(\w{0,20}<nil>\)|%3Cno%20value%3E)")
_MAX_FIELDS = 5
_ACCOUNT_TERMS = {"AWS": "account and region", "Azure": "subscription", "Google Cloud": "project"}


class Failure(NamedTuple):
    """A provider's error, with the names to use in sentences about it."""

    error: ParsedError
    message: str
    vendor: str
    verb: str
    """`create`, `update`, `delete`, `observe` or `manage`."""
    label: str
    config: str

    @property
    def headline(self) -> str:
        if self.verb in ("observe", "manage"):
            return f"{self.vendor} reports an error for {self.label}"
        return f"{self.vendor} refuses to {self.verb} {self.label}"

    @property
    def call_note(self) -> str:
        return _optional(" The failing API call is {}.", self.error.operation)

    def fact(self, find: Callable[[str], str]) -> str:
        return find(self.error.sentence) or find(self.message)


class Remedy(NamedTuple):
    statement: str
    advice: str
    caution: str = ""


def remedy(failure: Failure) -> Remedy:
    unset = _UNSET_VALUE.first(failure.message)
    if unset and failure.error.meaning not in CALLER_FAULTS:
        advice = f'Its spec has the text "{unset}": the Composition read a value that is not set.'
        return Remedy(failure.headline, f"{advice} Fix it, or make it wait for the value.")
    if failure.error.form == "helm":
        return Remedy(failure.headline, _helm(failure))
    return _REMEDIES.get(failure.error.meaning, _invalid)(failure)


def field_advice(error: ParsedError, where: str = "") -> str:
    """Advice that names the fields at fault and what they allow. Empty if the error names none."""
    fields = list(dict.fromkeys(each.field.lstrip(".") for each in error.violations))
    if fields[1:]:
        return f"Correct {listed(fields, _MAX_FIELDS)}{where}."
    field, sentence = _field(error), error.sentence
    if field and "not declared in schema" in sentence:
        return f"The kind has no field {field}. Remove it or correct its name{where}."
    if field and _REQUIRED.fits(sentence):
        return f"Set {field}{where}."
    rule = ""
    if allowed := facts.allowed(sentence):
        rule = f" The allowed values are {allowed}."
    elif constraint := facts.constraint(sentence):
        rule = f" It must {constraint}."
    return f"Correct {field or 'the value'}{where}.{rule}" if field or rule else ""


def immutable_field_remedy(error: ParsedError, what: str, caution: str) -> Remedy:
    """Deletion is advised only for a known form of error. `caution` says what it destroys."""
    fields = (
        each.field for each in error.violations if wording.guess_meaning(each.text) is error.meaning
    )
    field = listed(list(dict.fromkeys(fields))) or _field(error)
    statement = f"An immutable setting was changed in {what}"
    if field:
        statement = f"The field{'s' * (' and ' in field)} {field} cannot be changed in {what}"
    old = facts.old_value(error.sentence)
    undo = f'Set {field} back to "{old}"' if old else f"Undo the change to {field or 'its spec'}"
    if error.form == "terraform" and error.certain:
        return Remedy(statement, f"{undo}, or replace the resource by deleting it.", caution)
    return Remedy(statement, f"{undo}, or use the new value in a new resource with another name.")


def _field(error: ParsedError) -> str:
    field = error.field.lstrip(".")
    if (
        "_" not in field
        or field != field.lower()
        or error.violations
        or "Unsupported" in error.code
    ):
        return field
    return f"{field} ({_SNAKE.sub(lambda found: found[1].upper(), field)})"


def _optional(text: str, value: str) -> str:
    return text.format(value) if value else ""


def _invalid(f: Failure) -> Remedy:
    if _WRONG_REGION.fits(f.message):
        return Remedy(f.headline, "It is in another region. Correct the region in its spec.")
    if "MalformedPolicy" in f.error.code:
        advice = "Correct the policy document in its spec: its JSON, principals and ARNs."
        return Remedy(f.headline, f"{advice} {RETRY_NOTE}")
    if advice := field_advice(f.error):
        return Remedy(f.headline, f"{advice} {RETRY_NOTE}")
    advice = "Correct what the message names."
    if f.error.meaning is Meaning.UNKNOWN:
        advice += " If the spec is right, read the provider's log."
    return Remedy(f.headline, f"{advice}{f.call_note} {RETRY_NOTE}")


def _unauthenticated(f: Failure) -> Remedy:
    whose = _optional(" for {}", f.fact(facts.principal))
    advice = f"Correct or renew the credentials that {f.config} uses{whose}."
    if "expired" in f"{f.error.code} {f.error.sentence}".lower():
        advice = f"The credentials that {f.config} uses{whose} have expired. Renew them."
    elif "quota project" in f.error.sentence:
        advice = f"{f.config} uses a personal login. Set a quota project, or use a service account."
    elif "federated identity" in f.error.sentence or "WebIdentity" in f.error.operation:
        advice = (
            f"Make the identity that {f.config} uses trust the cluster's OIDC issuer and the "
            "provider's ServiceAccount."
        )
    return Remedy(f"{f.vendor} does not accept the credentials for {f.label}", advice)


def _denied(f: Failure) -> Remedy:
    action, principal = f.fact(facts.action), f.fact(facts.principal)
    identity = f"the identity that {f.config} uses"
    who = f"{principal}, {identity}," if principal else identity
    target = _optional(" on {}", f.fact(facts.target))
    if policy := f.fact(facts.denying_policy):
        advice = (
            f"The {policy} does not allow {who} to use {action or 'it'}{target}. Change that "
            "policy. Granting more permissions will not help."
        )
    elif action == "sts:AssumeRoleWithWebIdentity":
        advice = (
            f"The trust policy of the role that {f.config} uses must allow {action} for the "
            "cluster's OIDC issuer and the provider's ServiceAccount. That ServiceAccount's name "
            "changes with each provider revision, unless a DeploymentRuntimeConfig sets it."
        )
    elif needed := f.fact(facts.role_needed):
        advice = f"In the database, {who} must {needed}."
    elif action.startswith("sts:"):
        advice = f"Allow {who} {action}{target}, in its own policy and in the role's trust policy."
    elif action:
        advice = f"Grant {who} the permission {action}{target}."
        if " " in action:
            advice = f"Grant {who} the privilege that it lacks: {action}."
    else:
        call = _optional(" to call {}", f.error.operation)
        advice = f"Check that {who} is the right one, and has permission{call}{target}."
    return Remedy(f"{f.vendor} denies access to {f.verb} {f.label}", advice)


def _throttled(f: Failure) -> Remedy:
    what = _optional("The limit is on {}. ", f.fact(facts.quota) or f.error.operation)
    return Remedy(
        f"{f.vendor} is rate limiting requests for {f.label}",
        f"{what}It may clear by itself. If not, raise the provider's --poll or lower its "
        "--max-reconcile-rate.",
    )


def _quota(f: Failure) -> Remedy:
    name = _optional(" for {}", f.fact(facts.quota)) or _optional(" ({})", f.error.code)
    limit = _optional(", which is {}", f.fact(facts.limit))
    return Remedy(
        f"A quota or limit blocks {f.label}",
        f"Request a higher quota{name}{limit}, or use less of it. {RETRY_NOTE}",
    )


def _disabled(f: Failure) -> Remedy:
    service = f.fact(facts.service)
    where = _optional(" in project {}", f.fact(facts.project)) or f" for the account of {f.config}"
    if "billing" in f"{f.error.code} {f.error.sentence}".lower():
        service = "billing"
    action = f"Enable {service or 'the service that the message names'}"
    if service.lower().startswith("microsoft."):
        action = f"Register the resource provider {service}"
    return Remedy(f.headline, f"{action}{where}. {RETRY_NOTE}")


def _policy(f: Failure) -> Remedy:
    name = _optional("the policy {}", f.fact(facts.policy)) or "the policy"
    return Remedy(
        f"A policy of the organisation rejects {f.label}",
        f"Make the spec satisfy {name}, or ask its owner for an exception.",
    )


def _exists(f: Failure) -> Remedy:
    id = f.fact(facts.existing_id)
    return Remedy(
        f"An existing external resource conflicts with {f.label}",
        f"If it is the same resource, import it: set the {names.EXTERNAL_NAME} annotation to "
        f"{id or 'its id'}. Otherwise choose another name.",
        "Crossplane then controls it, and changes it to match the spec. To inspect it first, set "
        "managementPolicies to Observe.",
    )


def _not_found(f: Failure) -> Remedy:
    what = f.fact(facts.absent) or "what the message names"
    place = _ACCOUNT_TERMS.get(f.vendor, "external system")
    return Remedy(
        f.headline,
        f"Check that {what} exists in the {place} of {f.config}. Create it, or correct "
        f"{_field(f.error) or 'the field that refers to it'}.",
    )


def _overlap(f: Failure) -> Remedy:
    other = _optional(" other than {}", f.fact(facts.address_range))
    return Remedy(
        f.headline,
        f"Choose an address range{other}: it must be inside its network, and must not overlap "
        "another range.",
    )


def _immutable(f: Failure) -> Remedy:
    caution = "deleting it destroys the external resource and its data."
    return immutable_field_remedy(f.error, f.label, caution)


def _in_use(f: Failure) -> Remedy:
    user = f.fact(facts.user_of)
    if f.verb != "delete":
        return Remedy(f.headline, f"A resource that it needs is in use{_optional(' by {}', user)}.")
    statement = f"Something blocks the deletion of {f.label}"
    if _SESSIONS.fits(f.message):
        advice = "Other sessions are connected to it. Stop the clients that use it."
    elif _PROTECTED.fits(f.message):
        advice = "It is protected against deletion. Find out why before you disable that."
    elif _NOT_EMPTY.fits(f.message):
        advice = "It is not empty. Check whether its contents are still needed, and move them out."
    else:
        advice = f"Find what still uses it{_optional(', such as {}', user)}, and detach that."
    return Remedy(statement, f"{advice} {RETRY_NOTE}")


def _unreachable(f: Failure) -> Remedy:
    address, host = f.fact(facts.address), facts.host(f.message)
    place = address if host in ("", address) else f"{host} ({address})" if address else host
    if "no such host" in f.message:
        finding = f"The name {address or host or 'of the host'} does not resolve. "
        finding += "Its region seems to be empty. " * (".." in address)
    elif "refused" in f.message:
        finding = _optional("{} refuses the connection. Check that its server is running. ", place)
    else:
        finding = _optional("{} does not answer. ", place)
    return Remedy(
        f"The provider cannot reach the endpoint of {f.label}",
        f"{finding}Check the region or address in its spec and in {f.config}, and the network "
        "route from the provider's Pod.",
    )


def _certificate(f: Failure) -> Remedy:
    host = _optional(" of {}", facts.host(f.message))
    return Remedy(
        f"The provider does not trust the TLS certificate for {f.label}",
        f"Check the names and dates in the certificate{host}, and give its CA to {f.config} or to "
        "the provider's Pod.",
    )


def _locked(f: Failure) -> Remedy:
    return Remedy(
        f"Terraform's state is locked for {f.label}",
        "If no other run holds the lock, release it with "
        f"`terraform force-unlock {f.fact(facts.lock_id) or 'ID'}`.",
        "releasing the lock during another run can corrupt the state.",
    )


def _timeout(f: Failure) -> Remedy:
    advice = "The call took too long. Check the resource in the external system."
    if f.vendor == "Helm":
        advice = (
            "The chart's resources were not ready in time. Check the Pods in the release's "
            "namespace, and spec.forProvider.waitTimeout."
        )
    elif host := facts.host(f.message):
        advice = f"{host} does not answer in time. Check that the provider's Pod can reach it."
    return Remedy(f"The provider times out on {f.label}", advice)


def _helm(f: Failure) -> str:
    advice = {
        "ChartNotFound": f"The repository has no {f.fact(facts.chart)}. Correct the name, version "
        "or repository in spec.forProvider.chart.",
        "BadRepository": f"The provider cannot read the index of {f.fact(facts.repository)}. "
        "Check spec.forProvider.chart.repository, its credentials, and the network route from "
        "the provider's Pod.",
        "Pending": "An earlier install or upgrade did not finish. `helm history` shows the pending "
        "revision, and the last good one to roll back to.",
        "NameInUse": "A release with that name already exists in the namespace. Read its "
        f"`helm history`, or choose another name with the {names.EXTERNAL_NAME} annotation.",
        "NotOwned": f"{f.fact(facts.unowned)} already exists and is not part of this release. "
        "Remove it from the chart, or give it the label and annotations that the message names.",
        "Hook": f"The chart's {f.fact(facts.hook)} hook fails. Read the log of its "
        f"Job{_optional(' {}', f.fact(facts.job))} in the release's namespace.",
        "Template": f"The chart cannot render {f.fact(facts.template)}. Correct the value that it "
        "reads, in spec.forProvider.values.",
        "ValuesSchema": "Correct spec.forProvider.values, which the chart's schema rejects.",
    }
    return advice[f.error.code]


def _with_advice(advice: str) -> Callable[[Failure], Remedy]:
    return lambda f: Remedy(f.headline, advice + f.call_note)


_REMEDIES: dict[Meaning, Callable[[Failure], Remedy]] = {
    Meaning.UNAUTHENTICATED: _unauthenticated,
    Meaning.DENIED: _denied,
    Meaning.THROTTLED: _throttled,
    Meaning.QUOTA: _quota,
    Meaning.DISABLED: _disabled,
    Meaning.POLICY: _policy,
    Meaning.EXISTS: _exists,
    Meaning.NOT_FOUND: _not_found,
    Meaning.OVERLAP: _overlap,
    Meaning.IMMUTABLE: _immutable,
    Meaning.IN_USE: _in_use,
    Meaning.UNREACHABLE: _unreachable,
    Meaning.CERTIFICATE: _certificate,
    Meaning.LOCKED: _locked,
    Meaning.CAPACITY: _with_advice("No capacity is available. Choose another zone or size."),
    Meaning.NAME_TAKEN: _with_advice("The name must be unique among all accounts. Choose another."),
    Meaning.NAME_HELD: _with_advice(
        "A deleted resource still holds the name. Restore and import that resource, wait until "
        "it is purged, or choose another name."
    ),
    Meaning.BUSY: _with_advice(
        "The resource's current state, or another operation, blocks the call. If the error "
        "continues, check the resource in the external system."
    ),
    Meaning.TIMEOUT: _timeout,
    Meaning.SERVER: _with_advice(
        "The fault is on the server's side. If the error continues, check the service's status "
        "or log."
    ),
    Meaning.PROVIDER_BUG: _with_advice(
        "This is a bug in the provider. Read its log, and look for a version that fixes it."
    ),
}
