"""A recording keeps no file's contents, also where a command writes them."""

import pytest

from lintai.capture.shell.written_text import without_written_text
from tests.support.recordings import Archive, Talk
from tests.support.stores import holders


@pytest.mark.parametrize(
    ("line", "kept"),
    [
        ("echo 'name,salary' > p.csv", "echo … > p.csv"),
        ("printf '%s\\n' ann 90 >>p.csv && make", "printf … >>p.csv && make"),
        ("echo ann 90 | sudo tee -a p.csv", "echo … | sudo tee -a p.csv"),
        ("{ echo ann; echo bob; } > p.csv", "{ echo …; echo …; } > p.csv"),
        ("tee p.csv <<< 'ann,90'", "tee p.csv <<< …"),
        ("cat > p.csv <<  'EOF'\nann,90\nEOF", "cat > p.csv "),
        ('echo "$(cat <<EOF\nann,90\nEOF\n)" > p.csv', "echo … > p.csv"),
        ("ROW='ann,90'; echo $ROW > p.csv", "ROW=…; echo … > p.csv"),
        ("sed -i 's/ann,80/ann,90/' p.csv", "sed -i … p.csv"),
        ("bash -lc 'echo ann > p.csv'", "bash -lc …"),
        ("python -c \"open('p.csv','w').write('ann')\"", "python -c …"),
        ("pytest -k 'a or b' > out.txt 2>&1", "pytest -k 'a or b' > out.txt 2>&1"),
        ("make 2>&1 && echo done", "make 2>&1 && echo done"),
        ("git commit -m 'Write the patch'", "git commit -m 'Write the patch'"),
    ],
)
def test_only_the_written_text_is_left_out(line, kept):
    assert without_written_text(line) == kept


def test_a_recorded_command_is_without_it(machine, cli):
    cli("record", "start")
    talk = Talk(machine)
    talk.user("Make the table.")
    talk.tool("Bash", {"command": "echo 'Okonkwo,90000' > p.csv"})
    talk.stop("It is there.")

    assert Archive(machine, talk).events("tool_call")[0]["target"] == "echo … > p.csv"
    assert not holders(machine.store, "Okonkwo")
