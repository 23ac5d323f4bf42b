"""Matching the text of a search or filter box. Every page and API route uses these functions."""

MAX_WORDS = 10


def query_words(query: str) -> list[str]:
    """Return the words in lower case. A slash separates words, so `team-a/db` is two."""
    return query.lower().replace("/", " ").split()[:MAX_WORDS]


def matches(query: str, *fields: object) -> bool:
    """Whether every word of the query is in one of the fields."""
    if not query:
        return True
    searched = " ".join(str(field) for field in fields if field).lower()
    return all(word in searched for word in query_words(query))
