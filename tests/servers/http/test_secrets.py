"""What a caller pastes by mistake reaches no file of a running server."""

from tests.capture.made_up import HEX, chars, key_rows, leaks, pem, token
from tests.support.serving import stored_bytes


def test_keys_and_passwords_reach_no_file_and_a_commit_id_survives(server, user):
    key, password, rows, commit = token(36), token(), key_rows(), chars(40, HEX)
    text = f"Deploy {commit} with ghp_{key} to postgres://bob:{password}@db/shop.\n{pem(rows)}"
    server.add(user, text)

    [found] = server.search(user, commit)
    stored = stored_bytes(server.index).decode("latin-1")
    assert commit in found["content"] and commit in stored
    assert [secret for secret in (key, password, *rows) if leaks(secret, stored, 12)] == []


def test_a_random_string_is_hidden_in_a_message_and_kept_in_an_id(server, user):
    secret, session = token(), token()
    message = {"role": "user", "content": f"The printer wants {secret} again."}
    server.ok("/add", request_id="r", user_id=user, session_id=session, messages=[message])

    [found] = server.search(user, "printer")
    assert "wants [redacted] again" in found["content"] and found["session_id"] == session
