import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from factory.transcript.commands import bare, command_of, directory_of, effect_of, only_looks, parts_of
from factory.transcript.messages import ToolCall


@pytest.mark.parametrize(
    ("name", "arguments", "command"),
    [
        ("bash", {"command": "ls"}, "ls"),
        ("git", {"args": "status"}, "git status"),
        ("git", {"args": "git status"}, "git status"),
        ("shell", {"command": ["bash", "-lc", "make test"]}, "make test"),
        ("exec", {"cmd": ["make", "test"]}, "make test"),
        ("str_replace_editor", {"command": "view"}, ""),
        ("bash", {"command": 7}, ""),
        ("read", {"path": "a.py"}, ""),
    ],
)
def test_each_harnesss_shell_tool_gives_its_command(name, arguments, command):
    assert command_of(ToolCall("", name, arguments)) == command


def test_a_command_is_split_at_separators_but_not_inside_quotes():
    command = "make 2>&1 | tail; git commit -m 'a; b && c' && git \\\npush || echo \"don't\"\nls"
    texts = ["make 2>&1", "tail", "git commit -m 'a; b && c'", "git  push", 'echo "don\'t"', "ls"]
    assert [part.text for part in parts_of(command)] == texts


@pytest.mark.parametrize(
    ("command", "does"),
    [
        ("grep -rn pytest . 2>/dev/null", {"looks"}),
        ("echo git push", {"looks"}),
        ("git -C app --no-pager log", {"looks"}),
        ("git branch -a", {"looks"}),
        ("git branch -D old", set()),
        ("sed -i s/a/b/ a.py", {"edits"}),
        ("git checkout -- a.py", {"edits"}),
        ("git checkout main", set()),
        ("CI=1 python -m pytest > log", {"tests", "edits"}),
        ("npm run test", {"tests"}),
        ("git commit -m 'Mend the unittest; git push'", {"commits"}),
        ("git -C app push origin main", {"pushes"}),
        ("bash -c 'git pull && git push'", {"merges", "pushes"}),
        ("git rebase --abort", set()),
    ],
)
def test_a_part_is_known_by_its_program_and_not_by_the_words_it_is_given(command, does):
    deeds = ("looks", "edits", "tests", "commits", "pushes", "merges")
    assert {deed for part in parts_of(command) for deed in deeds if getattr(part, deed)} == does


def test_a_whole_command_looks_only_if_every_part_does():
    commands = ["cd app && ls | wc -l", "ls && make", "make && echo x > a", "git add -A && git push", "ls\nmake"]
    assert list(map(effect_of, commands)) == ["look", "run", "edit", "edit", "run"]
    assert [only_looks(ToolCall("", "bash", {"command": c})) for c in commands] == [True, False, False, False, False]
    assert only_looks(ToolCall("", "read", {})) and not only_looks(ToolCall("", "send_mail", {}))


def test_a_bare_command_has_no_leading_cd_and_no_trailing_filter():
    command = "cd app && make test 2>&1 | tail -5"
    assert (directory_of(command), bare(command)) == ("app", "make test")


@pytest.mark.parametrize(
    ("command", "programs"),
    [
        ("cat > a.sh <<'END' && make\ngit push\nEND\nls", ["cat", "make", "ls"]),
        ("git commit -m \"$(cat <<'END'\nrun pytest; git push\nEND\n)\"", ["cat", "git"]),
        ("(cd app; CI=1 timeout 60 make) # git push", ["cd", "make"]),
        ("for name in a b; do rm $name; done", ["rm"]),
        (" && ".join(["true"] * 2000), ["true"] * 2000),
    ],
    ids=range(5),
)
def test_here_documents_comments_subshells_and_wrappers_are_read_as_the_shell_reads_them(command, programs):
    assert [part.words[0] for part in parts_of(command)] == programs


def test_a_redirection_belongs_to_the_last_command_of_a_list():
    assert [part.edits for part in parts_of("make && make docs > log && make all >/dev/null")] == [False, True, False]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from([*"'\"`|&;()<>\n\\#{}=\0\ud800", "$(", "<<E", "E", " git", " cd ", "sh -c ", "if "])))
def test_any_text_can_be_read_as_a_command(pieces):
    command = "".join(pieces)
    assert all(part.words and part.inquires >= part.looks for part in parts_of(command))
    assert effect_of(command) and len(bare(command)) <= len(command) and directory_of(command) is not None
