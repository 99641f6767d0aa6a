"""Arguments in the forms that clients really send."""

import json

import pytest

from lintai.servers.mcp.calls import TOOLS

BUCKET = "The staging bucket is called shop-stage-eu."
REQUIRED = {"target": {"matching": "x"}, "action": "status"}


def least(model):
    names = [name for name, field in model.model_fields.items() if field.is_required()]
    return {name: REQUIRED.get(name, "x") for name in names}


@pytest.mark.parametrize("wait", [True, False])
def test_geminis_own_argument_is_ignored(tools, wait):
    tools.ingest(BUCKET, wait_for_previous=wait)
    assert tools.recalled("staging bucket", wait_for_previous=wait) == [BUCKET]
    assert tools("lint_ai_status", wait_for_previous=wait)["memory_enabled"]


def test_lists_and_objects_may_come_as_json_text(tools):
    decision = {"decision": "Orders go through Kafka", "rationale": "Less to operate."}
    tools("memory.record_decision", **decision, alternatives='["RabbitMQ \\ud83d"]', tags="null")
    tools.ingest(BUCKET, "notes:a", metadata='{"team": "ops"}')
    tools.ingest("The staging area is emptied nightly.", "other")

    assert "RabbitMQ ?" in tools.whole("Kafka")["content"]
    assert tools.whole("bucket")["metadata"] == {"team": "ops"}
    assert tools.recalled("staging bucket", filters='{"source_prefix": "notes:"}') == [BUCKET]
    preview = tools("memory.forget", target='{"matching": "shop-stage-eu"}')
    assert (preview["status"], preview["matched"]) == ("preview", 1)


@pytest.mark.parametrize("text", ['{"port": 8080}', '["lantern"]', "null", "12"])
def test_text_that_looks_like_json_stays_text(tools, text):
    tools.pad("write", key=text, value=text)
    tools.ingest(text)

    assert tools.pad("read", key=text)["value"] == text
    assert tools("list_memories")["memories"][0]["preview"] == text


@pytest.mark.parametrize("name", TOOLS)
def test_null_leaves_an_optional_field_at_its_default(name):
    model = TOOLS[name].input
    with_nulls = dict.fromkeys(model.model_fields) | least(model)
    assert model.model_validate(with_nulls) == model.model_validate(least(model))


def test_null_is_a_value_where_one_is_required_and_never_confirms_an_erasure(tools):
    tools.ingest(BUCKET)
    tools.pad("write", key="k", value=None)

    assert tools.pad("read", key="k") == {"found": True, "value": None}
    assert "query: Input should be a valid string" in tools.refusal("search", query=None)
    assert tools("memory.forget", target={"matching": "bucket"}, dry_run=None)["removed"] == 0


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        ({"kk": None}, "kk: Extra inputs"),
        ({"wait_for_prev": True}, "wait_for_prev: Extra inputs"),
        ({"filters": json.dumps({"prefix": "a"})}, "filters.prefix: Extra inputs"),
        ({"filters": {"wait_for_previous": True}}, "filters.wait_for_previous: Extra inputs"),
        ({"filters": "notes:"}, "filters: Input should be an object"),
        ({"filters": "[1]"}, "filters: Input should be an object"),
        ({"filters": "[" * 100_000}, "filters: Input should be an object"),
    ],
    ids=range(7),
)
def test_a_mistake_is_still_refused(tools, arguments, problem):
    assert problem in tools.refusal("memory.recall", query="bucket", **arguments)
