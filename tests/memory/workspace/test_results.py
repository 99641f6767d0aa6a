"""What a user gets: the order of results, their fields, and the filter."""

from tests.support.command_line import put

GUIDE = "# Guide\n\n## Refunds\n\nA refund is paid within 14 days, to the original card.\n"


def test_a_result_names_its_lines_and_its_heading_or_symbol(shop):
    shop.write({"g.md": GUIDE, "c.py": "class Cart:\n    def get_total(self):\n        pass\n"})
    (text,), code = shop.results("refund days"), shop.results("getTotal")[0]
    fields = "path", "start_line", "end_line", "heading", "symbol"
    assert [text[name] for name in fields] == ["g.md", 1, 5, "Guide > Refunds", None]
    assert [code[name] for name in fields] == ["c.py", 2, 3, None, "Cart.get_total"]


def test_a_definition_comes_before_its_uses_and_its_tests(shop):
    shop.write(
        {
            "a.py": "def run():\n" + "    round_price(1)\n" * 3,
            "tests/test_a.py": "def test_round_price():\n    assert round_price(1)\n",
            "z.py": "def round_price(cents):\n    return cents // 5 * 5\n",
        }
    )
    assert shop.results("round_price")[0]["path"] == "z.py"


def test_plain_words_find_the_identifier_that_they_spell(shop):
    shop.write({"a.py": "def path(socket): ...\n", "b.py": "def socket_path(root, name): ...\n"})
    assert shop.results("the socket path")[0]["symbol"] == "socket_path"


def test_chinese_and_file_names_are_found(shop):
    shop.write({"zh.md": "所有金额都用整数保存。", "src/billing/ledger.py": "x = 1\n"})
    assert shop.paths("金额怎么保存") == {"zh.md"}
    assert shop.paths("ledger.py") == {"src/billing/ledger.py"}


def test_the_filter_chooses_a_corpus_and_the_past_has_only_memory(shop):
    shop.write({"g.md": GUIDE})
    shop("remember", "Refunds above 500 euros need approval.")

    def corpora(*flags):
        return sorted(result["corpus"] for result in shop.results("refund", *flags))

    assert corpora() == ["memory", "workspace"]
    assert corpora("--corpus", "workspace") == ["workspace"]
    assert corpora("--corpus", "memory") == corpora("--as-of", "2999-01-01") == ["memory"]
    assert "--as-of" in shop.refusal("search", "x", "--corpus=workspace", "--as-of=2999-01-01")
    assert "workspace" in shop.refusal("search", "x", "--corpus", "files")


def test_a_relevant_memory_is_not_drowned_by_code(shop):
    shop.write({f"m{n}.py": f"def retry_webhook_delivery(a{n}): ...\n" for n in range(30)})
    shop("remember", "We retry a webhook five times, as the bank drops the first call.")
    results = shop.results("retry webhook delivery")
    assert "memory" in [result["corpus"] for result in results[:5]]
    scores = [result["score"] for result in results]
    assert scores == sorted(scores, reverse=True)


def test_a_stray_memory_does_not_beat_a_clear_match_in_the_docs(shop):
    shop.write({"g.md": GUIDE})
    shop("remember", "The graphics card of the build server was replaced.")
    found = shop.results("is a refund paid to the original card")
    assert [result["corpus"] for result in found] == ["workspace", "memory"]


def test_a_newer_memory_stays_before_the_one_that_it_changes(shop):
    shop.sow("a.md")
    shop.write({f"{n}.md": f"Staging database port {n}" for n in range(3)})
    old = shop.json("remember", "The staging database listens on port 5432.")["id"]
    new = shop.json("remember", "Moved to 6543.")["id"]
    shop("supersede", old, new)
    ids = [result["id"] for result in shop.results("staging database port", "--history")]
    assert len(ids) == 5 and ids.index(new) + 1 == ids.index(old)


def test_the_server_gives_excerpts_and_counts_and_hooks_tell_nothing_of_files(machine, serve, talk):
    put(machine.repo / "g.md", GUIDE + "Filler text.\n" * 100 + "Vouchers never expire.\n")
    put(machine.repo / "a.bin", b"\0")
    server = serve().shake_hands()
    (found,) = server.call("search", query="vouchers expire")["results"]
    assert found["is_excerpt"] and found["content"].endswith("Vouchers never expire.")
    assert server.call("search", query="vouchers", corpus="memory")["results"] == []
    assert server.call("info")["workspace"] == {
        "root": str(machine.repo),
        "revision": machine.git("rev-parse", "HEAD"),
        "files": 2,
        "blocks": 2,
        "skipped": 1,
        "state": "ready",
    }
    prompt = talk().payload(prompt="Do vouchers expire, and when is a refund paid?")
    assert machine.hook("user-prompt-submit", prompt) == ""
