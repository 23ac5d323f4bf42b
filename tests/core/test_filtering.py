from xpviz.core.objects.filtering import MAX_WORDS, matches, query_words


def test_a_query_is_split_at_spaces_and_slashes():
    assert query_words(" Bucket  team-a/DB ") == ["bucket", "team-a", "db"]


def test_a_long_query_is_cut():
    assert len(query_words("a " * 100)) == MAX_WORDS


def test_every_word_must_be_in_some_field():
    assert matches("team-a/db", "Bucket", "team-a", None, "db-1")
    assert not matches("team-b/db", "Bucket", "team-a", None, "db-1")
    assert matches("", "Bucket")
