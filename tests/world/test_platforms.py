"""Machines that lack something: namespaces, CA certificates, or the usual locale."""

import os
from contextlib import closing

import pytest

from factory.settings import Settings
from factory.world.git.clone_state import SCRIPT, CloneState, state_from_script
from factory.world.shell import locales
from factory.world.shell.command import Scope, in_bash
from factory.world.shell.shell import Shell
from tests.support import factory, git


def printed_by(command, folder):
    with closing(Shell(Settings, sandboxed=False)) as shell:
        return shell.run(in_bash(command), Scope(folder.parent, folder, folder)).output


@pytest.mark.parametrize(
    ("error", "cures"),
    [
        ("bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted", ["apparmor_parser"]),
        ("bwrap: Can't mount proc on /newroot/proc: Operation not permitted", ["systempaths"]),
        ("bwrap: No permissions to create new namespace", ["apparmor_parser", "systempaths", "max_user_namespaces"]),
    ],
)
def test_a_bubblewrap_that_cannot_start_is_quoted_with_its_cure(tmp_path, error, cures):
    (tmp_path / "bwrap").write_text(f'#!/bin/sh\necho "{error}" >&2; exit 1\n')
    (tmp_path / "bwrap").chmod(0o755)
    path = f"{tmp_path}:{os.environ['PATH']}"
    run = factory("run", "greeter", "--mind", "openai:http://127.0.0.1:9/v1", "--out", tmp_path / "run", PATH=path)
    assert run.returncode == 2
    for said in (run.stderr, factory("doctor", PATH=path).stdout):
        assert error in said
        assert [cure for cure in ("apparmor_parser", "systempaths", "max_user_namespaces") if cure in said] == cures


def test_a_machine_with_no_ca_certificates_runs_audits_and_reports(tmp_path):
    missing = dict.fromkeys(("SSL_CERT_FILE", "SSL_CERT_DIR"), str(tmp_path / "missing"))
    for words in (["run", "greeter", "--out", "run"], ["audit", "run"], ["report", "run", "--out", "pages"]):
        assert "Traceback" not in factory(*words, cwd=tmp_path, **missing).stderr
    assert (tmp_path / "pages/index.html").exists()


def test_commands_are_not_given_a_locale_that_the_machine_lacks(tmp_path, monkeypatch):
    exists = locales._exists
    assert exists("C") and not exists("xx_XX.UTF-8")
    monkeypatch.setattr(locales, "_exists", lambda name: name != "C.UTF-8" and exists(name))
    monkeypatch.setattr("factory.world.shell.shell.utf8_locale", locales.utf8_locale.__wrapped__)
    assert printed_by('env | grep C.UTF-8; python3 -c \'print(len("é"), "é")\'', tmp_path) == "1 é\n"


def test_a_warning_of_the_shell_does_not_hide_a_clones_state(tmp_path):
    git(tmp_path, "init")
    git(tmp_path, "commit", "--allow-empty", "-m", "Start")
    output = printed_by(f"echo 'bash: warning: setlocale: cannot change locale' >&2; {SCRIPT}", tmp_path)
    assert state_from_script(output) == CloneState(git(tmp_path, "rev-parse", "HEAD").strip(), None, False)
