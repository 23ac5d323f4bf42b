"""Guesses an error's meaning from its words, if it has no code or only a general one."""

from collections.abc import Container

from xpviz.core.diagnosis import patterns
from xpviz.core.diagnosis.errors.meanings import Meaning
from xpviz.core.diagnosis.patterns import MessagePattern

# The first match decides. Each pattern is a phrase, because one word may be a field's name.
_WORDING = {
    Meaning.THROTTLED: MessagePattern(
        r"\bthrottl(?:ed|ingexception)\b|too ?many ?requests|requestlimitexceeded|rate exceeded",
        r"rate[ _-]?limit(?:ed\b|[ _]?(?:(?:was |has been )?(?:exceeded|reached|hit)))",
        r"exceeded (?:\w+ ){0,3}rate[ -]limit|rate limiter wait|quota exceeded.{0,200} per minute",
    ),
    Meaning.DISABLED: MessagePattern(
        r"has not been used in project|billing (?:account .{0,80}(?:disabled|not found|closed))",
        r"billing (?:to|must) be enabled|billing is (?:disabled|not enabled)|api "
        r"(?:is )?not enabled",
        r"is not registered (?:to use|for)",
    ),
    Meaning.POLICY: MessagePattern(
        r"violates constraint|constraint \S{1,100} violated|disallowed by policy",
        r"prohibited by organization's policy|org(?:anization)? ?policy",
    ),
    Meaning.QUOTA: MessagePattern(
        r"quota (?:\S{1,80} )?(?:exceeded|reached)|insufficient (?:\w+ ){0,2}quota",
        r"exceed(?:s|ed|ing) (?:\S{1,40} ){0,6}quota|maximum number of (?!attempts).{1,80} reached",
        r"exceeded maximum (?:\w+ )?number(?! of attempts)|reached (?:the|its|your) "
        r"(?:maximum|limit|quota)",
    ),
    Meaning.CAPACITY: MessagePattern(r"does not have enough resources|insufficient \w* ?capacity"),
    Meaning.UNAUTHENTICATED: MessagePattern(
        r"\bunauthenticated|authentication ?(?:failed|required|error)|failed to authenticate",
        r"invalid_(?:grant|client)|login failed for user|provide credentials"
        r"|\bunauthori[sz]ed\b(?! to)",
        r"(?:bad|invalid|incorrect|no valid) (?:user )?(?:credential|token|api.?key|access token)",
        r"token (?:is |has )?(?:expired|invalid|revoked)|expired ?token"
        r"|invalid username or password",
        r"\bno (?:\w+ )?(?:token|credentials) (?:set|found|provided)|(?:unable to"
        r"|could not) authenticate",
        r"(?:retrieve|refresh cached|find default) (?:aws )?credentials",
        r"(?:not|failed to|unable to) (?:fetch|acquire|obtain|request) (?:an? )?(?:access )?token",
    ),
    Meaning.DENIED: MessagePattern(
        r"access (?:is )?denied|accessdenied|(?:not |un)authori[sz]ed|(?:\A|: )forbidden\b(?!:)",
        r"authori[sz]ation.?(?:failed|error)|permission.?denied|permission \S{1,80} denied",
        r"insufficient (?:permission|privilege|access)|must be (?:superuser|owner|member of)",
        r"(?:required '\S{1,80}'|(?:does|do) not have(?: \S{1,80})?) (?:permission|privilege"
        r"|access)",
        r"must have admin option|(?:missing|lacks?) (?:the |required )*(?:permission"
        r"|privilege|scope)",
    ),
    Meaning.NAME_HELD: MessagePattern(r"scheduled for deletion|soft.?deleted|in deleted state"),
    Meaning.NAME_TAKEN: MessagePattern(r"name is not available|globally unique"),
    Meaning.EXISTS: MessagePattern(
        r"already (?:exists?|own it|been taken)|exists with (?:the )?same"
        r"|name .{0,80}already in use"
    ),
    Meaning.IMMUTABLE: MessagePattern(
        r"(?:is|are) immutable|immutable (?:field|attribute|propert|parameter)|prevent_destroy",
        r"requires replac|(?:cannot|can't|can not|may not) be (?:changed|modified|updated)(?! wh)",
        r"updates to .{1,300} are forbidden|cannot change|may not change",
    ),
    Meaning.OVERLAP: MessagePattern(r"overlaps? with|conflicts with (?:another|existing) subnet"),
    Meaning.IN_USE: patterns.HAS_DEPENDANTS,
    Meaning.BUSY: MessagePattern(r"operation.{0,60} in progress|is not ready|try again later"),
    Meaning.NOT_FOUND: MessagePattern(
        r"not found|does ?n[o']t exist|not be found|no such (?!host|field|file)"
    ),
    Meaning.UNREACHABLE: patterns.UNREACHABLE,
    Meaning.TIMEOUT: MessagePattern(r"deadline exceeded|timed out|timeout while waiting"),
}


def guess_meaning(message: str, among: Container[Meaning] = _WORDING) -> Meaning | None:
    matching = (each for each, words in _WORDING.items() if each in among and words.fits(message))
    return next(matching, None)
