import pytest

ERROR = "Exit code 1\n{}/app.py:{}: error: No module named 'yaml_loader'"


def failing(conversation, error, **fields):
    return conversation.hook("post-tool-use-failure", tool_name="Bash", error=error, **fields)


def reading(conversation, path):
    file = {"file_path": str(conversation.cwd / path)}
    return conversation.hook("post-tool-use", tool_name="Read", tool_input=file)


def met(talk, error, answer, then=None):
    """A turn in which `make import` fails, and `then` passes."""
    earlier = talk()
    earlier.user("Run the importer.")
    earlier.tool("Bash", {"command": "make import"}, error, failed=True)
    if then:
        earlier.tool("Bash", {"command": then})
    earlier.assistant(answer)
    earlier.stop(answer)


def test_an_error_that_was_solved_before_brings_the_fix_once(talk):
    fix = "The module named yaml_loader is vendored, so its folder has to be on PYTHONPATH."
    met(talk, ERROR.format("/srv/a", 12), fix, "make import")
    later = talk()
    assert fix in failing(later, ERROR.format("/home/b", 40))
    assert failing(later, ERROR.format("/home/b", 40)) == ""
    assert failing(talk(), "Exit code 1\nModuleNotFoundError: No module named 'requests'") == ""
    assert failing(talk(), "Exit code 1") == ""
    assert failing(talk(), ERROR.format("/srv/a", 12), is_interrupt=True) == ""


def test_an_error_brings_the_command_that_passed_in_its_place(talk):
    met(talk, ERROR.format("/srv/a", 12), "Imported.", "PYTHONPATH=vendor make import")
    assert "PYTHONPATH=vendor make import" in failing(talk(), ERROR.format("/home/b", 40))


@pytest.mark.parametrize(
    ("answer", "then"),
    [
        ("No module named yaml_loader, and I could not find out why.", None),
        ("All 14 invoices are imported.", "make import"),
    ],
)
def test_an_error_without_a_known_fix_brings_nothing(talk, answer, then):
    met(talk, ERROR.format("/srv/a", 12), answer, then)
    assert failing(talk(), ERROR.format("/home/b", 40)) == ""


def test_errors_that_differ_only_in_what_they_quote_are_not_the_same(talk):
    missing = "Exit code 1\nModuleNotFoundError: No module named '{}'"
    fix = "The ModuleNotFoundError for the module named psycopg goes once libpq is installed."
    met(talk, missing.format("psycopg"), fix, "make import")
    assert "libpq" in failing(talk(), missing.format("psycopg"))
    assert failing(talk(), missing.format("yaml")) == ""


def test_the_first_read_of_a_file_brings_the_notes_that_name_it(machine, talk, said):
    machine.memory().remember("Never use floats in billing/money.py.")
    said("What is in billing/tax.py?", "billing/tax.py has the rates.")
    later = talk()
    assert "Never use floats" in reading(later, "billing/money.py")
    assert reading(later, "billing/money.py") == ""
    assert reading(later, "billing/tax.py") == ""
    assert reading(talk(), "shop/money.py") == ""
