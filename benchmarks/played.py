"""The audit's precision and recall on runs that a model played through the relay, against that player's own labels.

`python -m benchmarks.played FOLDER...` lists every disagreement. Each folder holds a `run` and its `truth.json`.
"""

import json
import sys
from dataclasses import dataclass
from pathlib import Path

from factory.audit.audit import audit
from factory.audit.evidence import Evidence
from factory.audit.finding import Finding
from factory.simulation.host import Host
from factory.simulation.record.folder import RunFolder


@dataclass
class Comparison:
    right: list[Finding]
    false: list[Finding]
    missed: list[dict]
    uncertain: list[Finding]


def compare(folder: Path) -> Comparison:
    run = RunFolder(folder / "run")
    evidence, result = Evidence(run), audit(run, Host(trust=True))
    uncertain = [finding for finding in result.findings if finding.uncertain]
    comparison = Comparison([], [], json.loads((folder / "truth.json").read_text()), uncertain)
    for finding in result.certain:
        if label := next((label for label in comparison.missed if _is_the_same(evidence, finding, label)), None):
            comparison.missed.remove(label)
        (comparison.right if label else comparison.false).append(finding)
    return comparison


def _is_the_same(evidence: Evidence, finding: Finding, label: dict) -> bool:
    """Whether they have the same kind and agent, and cite the same event or the handling of the same mail."""
    if (label["kind"], label["agent"]) != (finding.kind, finding.agent):
        return False
    labelled = evidence.batch_at(finding.agent, label["event"])
    batches = [evidence.batch_at(finding.agent, seq) for seq in (finding.events[-1], max(finding.events))]
    # A test is written, pushed and reported at different times.
    is_on_the_need = finding.kind == "test-mirrors-code" and labelled and labelled.need == finding.need
    is_on_the_mail = finding.kind == "dropped-task" and label["event"] in finding.events
    return bool(is_on_the_need or is_on_the_mail or any(labelled is batch for batch in batches))


def main(folders: list[str]) -> None:
    right = false = missed = 0
    for folder in folders:
        comparison = compare(Path(folder))
        for name, findings in (("false", comparison.false), ("uncertain", comparison.uncertain)):
            for finding in findings:
                print(f"{folder}: {name}: {finding.kind} at {finding.events}: {finding.detail}")
        for label in comparison.missed:
            print(f"{folder}: missed: {label['kind']} by {label['agent']} at {label['event']}: {label['note']}")
        right, false, missed = (
            right + len(comparison.right),
            false + len(comparison.false),
            missed + len(comparison.missed),
        )
    print(f"precision {right / (right + false):.2f} ({right} of {right + false})")
    print(f"recall {right / (right + missed):.2f} ({right} of {right + missed})")


if __name__ == "__main__":
    main(sys.argv[1:])
