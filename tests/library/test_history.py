from lintai import Message, SourceDocument


def events(memory, id, user):
    return [(e.event, e.content or e.superseded_by) for e in memory.history(id, user_id=user)]


def test_history_gives_revisions_and_what_superseded_a_memory(either, user):
    for id, content in (("home", "Berlin."), ("home", "Hamburg."), ("new home", "Lisbon.")):
        document = SourceDocument(doc_id=id, content=content, metadata={"city": content})
        either.upsert(document, user_id=user)
    either.supersede("home", "new home", user_id=user)
    expected = [("added", "Berlin."), ("revised", "Hamburg."), ("superseded", "new home")]
    assert events(either, "home", user) == expected
    history = either.history("home", user_id=user)
    assert history[0].metadata == {"city": "Berlin."}
    assert [entry.at for entry in history] == sorted(entry.at for entry in history)
    either.supersede("new home", "home", user_id=user)
    assert events(either, "home", user) == [*expected, ("restored", None)]


def test_there_is_none_of_what_is_erased_expired_or_another_users(memory):
    said = [Message("user", "Kept."), Message("user", "Erased.")]
    kept, erased, expired = memory.add([*said, Message("user", "Over.", expires_at_ms=1)]).ids
    memory.forget(erased)
    assert events(memory, kept, "default") == [("added", "Kept.")]
    assert memory.history(erased) == memory.history(expired) == events(memory, kept, "bo") == []
