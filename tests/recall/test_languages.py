import pytest

from lintai.base import fence

WORDS_ONLY = {"LINT_AI_EMBEDDER": "off"}
# A memory, a question with its words in other forms, and one that shares only function words.
CASES = {
    "de": (
        "Die Rechnungen werden jetzt nach der Lieferung verschickt, weil wir das so wollen.",
        "Wann verschicken wir die Rechnung für die Lieferungen?",
        "Warum ist das Wetter jetzt so, und was werden wir nach der Pause essen?",
    ),
    "es": (
        "Las facturas se envían después de cada entrega, porque es lo que hemos acordado.",
        "¿Cuándo enviamos la factura de las entregas?",
        "¿Qué es lo que se come después de cada partido, y por qué?",
    ),
    "fr": (
        "Les factures sont envoyées après chaque livraison, parce que nous le voulons.",
        "Quand est-ce que nous envoyons la facture des livraisons ?",
        "Pourquoi est-ce que les chats sont fatigués après chaque repas ?",
    ),
    "pt": (
        "As faturas são enviadas depois de cada entrega, porque foi o que combinamos.",
        "Quando é que enviamos a fatura das entregas?",
        "Por que é que as praias são frias depois de cada chuva?",
    ),
    "ru": (
        "Накладные теперь отправляются после каждой доставки, потому что мы так решили.",
        "Когда отправляется накладная по доставкам?",
        "Почему теперь так холодно, и что мы будем есть после этого?",
    ),
}


@pytest.fixture
def memories(said):
    return {language: said(memory, "OK.") for language, (memory, *_) in CASES.items()}


@pytest.mark.parametrize("language", CASES)
def test_another_form_of_a_word_matches(talk, found, memories, language):
    _, question, _ = CASES[language]
    assert memories[language] in found(question, 2, env=WORDS_ONLY)
    assert memories[language] in fence.injected_ids(talk().ask(question))


@pytest.mark.parametrize("language", CASES)
def test_function_words_are_no_evidence(talk, memories, language):
    assert talk().ask(CASES[language][2]) == ""
