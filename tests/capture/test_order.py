from tests.support.waiting import next_millisecond


def test_a_backlog_neither_rewinds_nor_displaces_the_newest_turn(machine, talk):
    chat = talk()
    chat.write("Plan the store.", "Planned.")
    fork_point = chat.parent
    for number in range(1100):
        chat.write(f"Abandoned question {number}", "Answer")
    chat.parent = fork_point
    chat.write("Take another way instead, please.", "Taken.")
    next_millisecond()
    chat.turn("The newest question of them all", "The newest answer of them all.")
    chat.hook("session-end")
    documents = machine.view("source-documents")
    rewound = [d["content"] for d in documents if d["filters"].get("rewound")]
    assert len(rewound) == 1100 and all("Abandoned" in text for text in rewound)
    (summary,) = (d for d in documents if d["concept"] == "session-summary")
    assert "Last outcome: The newest answer" in summary["content"]
