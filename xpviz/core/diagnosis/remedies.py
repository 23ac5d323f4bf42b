"""What to say and to advise for each meaning of a provider's error."""

from collections.abc import Callable
from typing import NamedTuple

from xpviz.core.diagnosis.errors import Meaning, ParsedError, facts, wording
from xpviz.core.diagnosis.errors.meanings import ABOUT_THE_CALLER
from xpviz.core.diagnosis.patterns import Extractor, MessagePattern
from xpviz.core.objects import names
from xpviz.core.objects.caching import regex
from xpviz.core.objects.words import listed

_SNAKE = regex(r"_([a-z0-9])")
_SESSIONS = MessagePattern(r"being accessed by other users|currently in use")
_PROTECTED = MessagePattern(r"(?:deletion|termination).?protection|protected|scopelocked")
_NOT_EMPTY = MessagePattern(r"not ?empty|force_destroy|still contains")
RETRIES = "The provider retries by itself."
_REQUIRED = MessagePattern(r"required (?:value|argument|field)|no such field|no value for required")
_WRONG_REGION = MessagePattern(
    r"incorrect region|permanentredirect|illegallocationconstraint|region \S{1,40} is wrong"
)
# What Go's templates and its fmt package write in place of a value that is not there.
_UNSET_VALUE = Extractor(r"(<no value>|%!\w\(\w{0,20}<nil>\)|%3Cno%20value%3E)")
_MOST_FIELDS = 5
_PLACES = {"AWS": "account and region", "Azure": "subscription", "Google Cloud": "project"}


class Failure(NamedTuple):
    """An error, and the words that name those involved."""

    error: ParsedError
    message: str
    vendor: str
    verb: str
    """`create`, `update`, `delete`, `observe` or `manage`."""
    it: str
    config: str

    @property
    def refuses(self) -> str:
        if self.verb in ("observe", "manage"):
            return f"{self.vendor} reports an error for {self.it}"
        return f"{self.vendor} refuses to {self.verb} {self.it}"

    def fact(self, find: Callable[[str], str]) -> str:
        return find(self.error.sentence) or find(self.message)


class Remedy(NamedTuple):
    statement: str
    advice: str
    caution: str = ""


def remedy(failure: Failure) -> Remedy:
    unset = _UNSET_VALUE.first(failure.message)
    if unset and failure.error.meaning not in ABOUT_THE_CALLER:
        advice = f'Its spec has the text "{unset}": the Composition read a value that is not set.'
        return Remedy(failure.refuses, f"{advice} Correct that, or make it wait for the value.")
    if failure.error.form == "helm":
        return Remedy(failure.refuses, _helm(failure))
    return _REMEDIES.get(failure.error.meaning, _invalid)(failure)


def correction(error: ParsedError, where: str = "") -> str:
    """Advice that names the fields at fault and what they allow. Empty if the error names none."""
    fields = list(dict.fromkeys(each.field.lstrip(".") for each in error.violations))
    if fields[1:]:
        return f"Correct {listed(fields, _MOST_FIELDS)}{where}."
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


def unchangeable(error: ParsedError, what: str, loss: str) -> Remedy:
    """`loss` says what deleting it destroys. Only a known form of error may lead to that."""
    fields = (
        each.field for each in error.violations if wording.suggested(each.text) is error.meaning
    )
    field = listed(list(dict.fromkeys(fields))) or _field(error)
    statement = f"A change cannot be made in place to {what}"
    if field:
        statement = f"The field{'s' * (' and ' in field)} {field} cannot be changed in {what}"
    old = facts.old_value(error.sentence)
    undo = f'Set {field} back to "{old}"' if old else f"Undo the change to {field or 'its spec'}"
    if error.form == "terraform" and error.certain:
        return Remedy(statement, f"{undo}, or replace the resource by deleting it.", loss)
    return Remedy(statement, f"{undo}, or give the new value to a new resource with another name.")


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


def _about(text: str, value: str) -> str:
    return text.format(value) if value else ""


def _invalid(f: Failure) -> Remedy:
    if _WRONG_REGION.fits(f.message):
        return Remedy(f.refuses, "It is in another region than its spec says. Correct the region.")
    if "MalformedPolicy" in f.error.code:
        advice = "Correct the policy document in its spec: its JSON, principals and ARNs."
        return Remedy(f.refuses, f"{advice} {RETRIES}")
    if advice := correction(f.error):
        return Remedy(f.refuses, f"{advice} {RETRIES}")
    call = _about(" The call that fails is {}.", f.error.operation)
    advice = "Correct what the message names."
    if f.error.meaning is Meaning.UNKNOWN:
        advice = "Correct what the message names. If the spec is right, read the provider's log."
    return Remedy(f.refuses, f"{advice}{call} {RETRIES}")


def _unauthenticated(f: Failure) -> Remedy:
    whose = _about(" for {}", f.fact(facts.principal))
    advice = f"Correct or renew the credentials that {f.config} uses{whose}."
    if "expired" in f"{f.error.code} {f.error.sentence}".lower():
        advice = f"The credentials that {f.config} uses{whose} have expired. Renew them."
    elif "quota project" in f.error.sentence:
        advice = f"{f.config} uses a person's login. Give it a quota project, or a service account."
    elif "federated identity" in f.error.sentence or "WebIdentity" in f.error.operation:
        advice = (
            f"Make the identity that {f.config} uses trust the cluster's OIDC issuer and the "
            "provider's ServiceAccount."
        )
    return Remedy(f"{f.vendor} does not accept the credentials for {f.it}", advice)


def _denied(f: Failure) -> Remedy:
    action, principal = f.fact(facts.action), f.fact(facts.principal)
    identity = f"the identity that {f.config} uses"
    who = f"{principal}, {identity}," if principal else identity
    target = _about(" on {}", f.fact(facts.target))
    if policy := f.fact(facts.denying_policy):
        advice = (
            f"The {policy} does not allow {who} to use {action or 'it'}{target}. Change that "
            "policy: another grant does not help."
        )
    elif action == "sts:AssumeRoleWithWebIdentity":
        advice = (
            f"The trust policy of the role that {f.config} uses must allow {action} for the "
            "cluster's OIDC issuer and the provider's ServiceAccount, whose name changes with each "
            "revision unless a DeploymentRuntimeConfig sets it."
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
        call = _about(" to call {}", f.error.operation)
        advice = f"Check that {who} is the right one, and has permission{call}{target}."
    return Remedy(f"{f.vendor} denies access to {f.verb} {f.it}", advice)


def _throttled(f: Failure) -> Remedy:
    what = _about("The limit is on {}. ", f.fact(facts.quota) or f.error.operation)
    return Remedy(
        f"{f.vendor} is rate limiting requests for {f.it}",
        f"{what}It may clear by itself. If not, raise the provider's --poll or lower its "
        "--max-reconcile-rate.",
    )


def _quota(f: Failure) -> Remedy:
    name = _about(" for {}", f.fact(facts.quota)) or _about(" ({})", f.error.code)
    limit = _about(", which is {}", f.fact(facts.limit))
    return Remedy(
        f"A quota or limit leaves no room for {f.it}",
        f"Ask to raise the quota{name}{limit}, or use less of it. {RETRIES}",
    )


def _disabled(f: Failure) -> Remedy:
    service = f.fact(facts.service)
    where = _about(" in project {}", f.fact(facts.project)) or f" for the account of {f.config}"
    if "billing" in f"{f.error.code} {f.error.sentence}".lower():
        service = "billing"
    action = f"Enable {service or 'the service that the message names'}"
    if service.lower().startswith("microsoft."):
        action = f"Register the resource provider {service}"
    return Remedy(f.refuses, f"{action}{where}. {RETRIES}")


def _policy(f: Failure) -> Remedy:
    name = _about("the policy {}", f.fact(facts.policy)) or "the policy"
    return Remedy(
        f"A policy of the organisation rejects {f.it}",
        f"Make the spec satisfy {name}, or ask its owner for an exception.",
    )


def _exists(f: Failure) -> Remedy:
    id = f.fact(facts.existing_id)
    return Remedy(
        f"Something exists already in place of {f.it}",
        f"If it is the same resource, import it: set the {names.EXTERNAL_NAME} annotation to "
        f"{id or 'its id'}. Otherwise choose another name.",
        "Crossplane then controls it, and changes it to match the spec. To look first, set "
        "managementPolicies to Observe.",
    )


def _not_found(f: Failure) -> Remedy:
    what = f.fact(facts.absent) or "what the message names"
    place = _PLACES.get(f.vendor, "external system")
    return Remedy(
        f.refuses,
        f"Check that {what} exists in the {place} of {f.config}. Create it, or correct "
        f"{_field(f.error) or 'the field that refers to it'}.",
    )


def _overlap(f: Failure) -> Remedy:
    return Remedy(
        f.refuses,
        f"Choose an address range{_about(' other than {}', f.fact(facts.address_range))}: it must "
        "lie within its network, and overlap no other.",
    )


def _immutable(f: Failure) -> Remedy:
    return unchangeable(f.error, f.it, "deleting it destroys the external resource and its data.")


def _in_use(f: Failure) -> Remedy:
    user = f.fact(facts.user_of)
    if f.verb != "delete":
        return Remedy(f.refuses, f"It needs something that is in use{_about(' by {}', user)}.")
    statement = f"Something blocks the deletion of {f.it}"
    if _SESSIONS.fits(f.message):
        advice = "Other sessions are connected to it. Stop the clients that use it."
    elif _PROTECTED.fits(f.message):
        advice = "It is protected against deletion. Find out why before you turn that off."
    elif _NOT_EMPTY.fits(f.message):
        advice = "It is not empty. Check whether its contents are still needed, and move them out."
    else:
        advice = f"Find what still uses it{_about(', such as {}', user)}, and detach that."
    return Remedy(statement, f"{advice} {RETRIES}")


def _unreachable(f: Failure) -> Remedy:
    address, host = f.fact(facts.address), facts.host(f.message)
    place = address if host in ("", address) else f"{host} ({address})" if address else host
    if "no such host" in f.message:
        finding = f"The name {address or host or 'of the host'} does not resolve. "
        finding += "Its region seems to be empty. " * (".." in address)
    elif "refused" in f.message:
        finding = _about("{} refuses the connection. Check that the server listens there. ", place)
    else:
        finding = _about("{} does not answer. ", place)
    return Remedy(
        f"The provider cannot reach the endpoint of {f.it}",
        f"{finding}Check the region or address in its spec and in {f.config}, and the route from "
        "the provider's Pod.",
    )


def _certificate(f: Failure) -> Remedy:
    return Remedy(
        f"The provider does not trust the endpoint of {f.it}",
        f"Check the names and dates in the certificate{_about(' of {}', facts.host(f.message))}, "
        f"and give its CA to {f.config} or to the provider's Pod.",
    )


def _locked(f: Failure) -> Remedy:
    return Remedy(
        f"Terraform's state is locked for {f.it}",
        "If no other run holds the lock, release it with "
        f"`terraform force-unlock {f.fact(facts.lock_id) or 'ID'}`.",
        "releasing the lock during another run can corrupt the state.",
    )


def _timeout(f: Failure) -> Remedy:
    advice = "The call took too long. Look at the resource in the external system."
    if f.vendor == "Helm":
        advice = (
            "What the chart installs was not ready in time. Look at the Pods in the release's "
            "namespace, and at spec.forProvider.waitTimeout."
        )
    elif host := facts.host(f.message):
        advice = f"{host} does not answer in time. Check it, and the route from the provider's Pod."
    return Remedy(f"The provider times out on {f.it}", advice)


def _helm(f: Failure) -> str:
    advice = {
        "ChartNotFound": f"The repository has no {f.fact(facts.chart)}. Correct the name, "
        f"version or "
        "repository in spec.forProvider.chart.",
        "BadRepository": f"The provider cannot read the index of {f.fact(facts.repository)}. "
        f"Check spec.forProvider.chart.repository, its credentials, and the route from the "
        f"provider's Pod.",
        "Pending": "An earlier install or upgrade did not finish. `helm history` shows the pending "
        "revision, and the last good one to roll back to.",
        "NameInUse": "A release of that name exists already in the namespace. Read its "
        f"`helm history`, or choose another name with the {names.EXTERNAL_NAME} annotation.",
        "NotOwned": f"{f.fact(facts.unowned)} exists already and is not part of this release. "
        f"Leave "
        "it out of the chart, or give it the label and annotations that the message names.",
        "Hook": f"The chart's {f.fact(facts.hook)} hook fails. Read the log of its "
        f"Job{_about(' {}', f.fact(facts.job))} in the release's namespace.",
        "Template": f"The chart cannot render {f.fact(facts.template)}. Correct the value that it "
        "reads, in spec.forProvider.values.",
        "ValuesSchema": "Correct spec.forProvider.values, which the chart's schema rejects.",
    }
    return advice[f.error.code]


def _fixed(advice: str) -> Callable[[Failure], Remedy]:
    return lambda f: Remedy(f.refuses, advice + _about(" The call is {}.", f.error.operation))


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
    Meaning.CAPACITY: _fixed("There is no capacity for it there. Choose another zone or size."),
    Meaning.NAME_TAKEN: _fixed("The name must be unique among all accounts. Choose another."),
    Meaning.NAME_HELD: _fixed(
        "A deleted resource still holds the name. Restore and import that, wait until it is "
        "purged, or choose another name."
    ),
    Meaning.BUSY: _fixed(
        "Its present state, or another operation, does not allow the call. If the provider's "
        "retries do not clear it, look at it in the external system."
    ),
    Meaning.TIMEOUT: _timeout,
    Meaning.SERVER: _fixed(
        "The fault is on the server's side. If the provider's retries do not clear it, check the "
        "service's status or log."
    ),
    Meaning.PROVIDER_BUG: _fixed(
        "This is a bug in the provider. Read its log, and look for a version that fixes it."
    ),
}
