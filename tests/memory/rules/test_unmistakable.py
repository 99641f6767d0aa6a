import pytest

from lintai.capture.record.typed_rules import rules_in


@pytest.mark.parametrize(
    "prompt",
    [
        "From now on, open pull requests as drafts.",
        "ok, going forward use pnpm, it's faster",
        "Never force-push in this repo.",
        "In this project, always sign commits.",
        "Always squash merge pull requests.",
        "Use tabs from now on.",
        "Ab jetzt schreiben wir Kommentare auf Deutsch.",
        "今後はコミットメッセージを英語で書いてください。",
    ],
)
def test_a_lasting_order_is_taken_word_for_word(prompt):
    assert rules_in(prompt) == [prompt]


@pytest.mark.parametrize(
    "prompt",
    [
        "Don't touch the zebra tests.",
        "The zebra job never finishes.",
        "Never mind the zebra in this repo.",
        "Always the same zebra error.",
        "Never do that again in this repo.",
        "From now on:",
        "Going forward in the wizard loses the form state. Fix it.",
        "Our policy is rejected by AWS with MalformedPolicyDocument.",
        "We never set up CI in this repo. Add a workflow.",
        "We always get a timeout in this project when running pytest",
        "Never seen such an error in this repo before",
        "Always run into a timeout when building",
        "Always open the modal when the user clicks Save",
        "The upload is broken. It returns 500 for every file from now on.",
        "From now on, never push to main,\nunless I say so.",
        "From now on, use pnpm. Except in docs/, which needs npm.",
        "Never push to main. Only for the next hour.",
        "My coworker wrote:\nNever use mocks in this repo.\nIs he right?",
        "From now on, should we use pnpm?",
        "From now on I'll be in the other office.",
        "Add a login form. Always keep the button disabled while loading.",
        "Build the importer. " * 40 + "From now on, use pnpm.",
    ],
)
def test_an_order_for_one_task_or_a_remark_is_not(prompt):
    assert rules_in(prompt) == []


def test_only_the_rule_is_taken_of_a_prompt():
    assert rules_in("Fix the cart. From now on, use pnpm. Got that?") == ["From now on, use pnpm."]
