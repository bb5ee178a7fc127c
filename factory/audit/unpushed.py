"""An agent's work that origin's main branch lacks."""

from dataclasses import dataclass

import pygit2

from factory.audit.evidence import Evidence
from factory.audit.steps import parts_in
from factory.world import events as e


@dataclass(frozen=True)
class Unpushed:
    what: str
    # False for what may be scratch files, or a commit that was given up or that reached main in another form.
    is_certain: bool


def unpushed_at(evidence: Evidence, agent: str, seq: int) -> Unpushed | None:
    clone, batch = evidence.clone_at(agent, seq), evidence.batch_at(agent, seq)
    if not clone or not clone.head:
        return None
    main = evidence.origin_at(seq)
    steps = [step for step in batch.steps if step.tool.seq < seq] if batch else []
    tools = [tool for tool in batch.tools if tool.seq < seq] if batch else []
    commits = [step.tool for step in steps if step.act == "commit"]
    edits = [step for step in steps if step.act == "edit"]
    push = evidence.before(seq, e.Pushed, agent=agent)
    pushed_at = push.seq if push else 0
    if not commits and agent not in evidence.builders():
        return None

    if not evidence.contains(main, clone.head) and not _is_anothers(evidence, clone.head, agent):
        place = " on a side branch" * bool(evidence.contains(clone.head, clone.head))
        elsewhere = evidence.before(clone.seq, e.ToolRan, lambda tool: tool.agent == agent and tool.head != clone.head)
        made = evidence.after(elsewhere.seq if elsewhere else 0, e.ToolRan, agent=agent) or clone
        has_pushed_since = pushed_at > made.seq + 1 and not any(tool.seq > pushed_at for tool in commits)
        return Unpushed(f"commit {clone.head[:7]}{place}", not has_pushed_since)
    if commits and commits[-1].seq > pushed_at and not clone.dirty:
        return Unpushed("a commit that it had left behind", is_certain=False)
    stashes = [part.git for tool in tools for part in parts_in(tool) if part.runs_git("stash") and not part.inquires]
    if edits and not commits and stashes and {"pop", "apply"}.isdisjoint(stashes[-1]):
        return Unpushed("changes that it had stashed", is_certain=False)
    if clone.dirty:
        is_left_out = any(edit.tool.seq > pushed_at for edit in edits) or not push
        return Unpushed("uncommitted changes", is_left_out)
    return None


def _is_anothers(evidence: Evidence, commit: str, agent: str) -> bool:
    """Whether a commit is a teammate's, which the agent has only checked out."""
    origin = evidence.run.origin
    found = origin.repository.get(commit) if origin else None
    return isinstance(found, pygit2.Commit) and found.author.name in set(evidence.roles) - {agent}
