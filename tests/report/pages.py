"""Reads a report as a browser would, and makes the odd runs that reports must cope with."""

import json
import shutil
from html.parser import HTMLParser
from urllib.parse import unquote, urlsplit

PHONE = {"viewport": {"width": 360, "height": 700}}
HOSTILE = (
    '</script></title></pre></text>"\'><img class=hostile src=x onerror="window.hacked=1">'
    "<script>window.hacked=1</script>{{7*7}} $x^$ [/bold] \x1b[2J \u202e \ud83d"
)


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.ids, self.links, self.classes = [], [], set()
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        values = dict(attributes)
        self.ids += [values["id"]] if "id" in values else []
        self.links += [values[name] for name in ("href", "src", "xlink:href") if name in values]
        self.classes.add(values.get("class"))


def faults_in(report):
    """Dead links, links that leave the report, repeated ids, and markup that came from text."""
    pages = {path: Page(path) for path in report.rglob("*.html")}
    assert pages
    ids = {path: set(page.ids) for path, page in pages.items()}
    faults = []
    for path, page in pages.items():
        faults += [f"{path.name}: an id is repeated"] * (len(ids[path]) < len(page.ids))
        faults += [f"{path.name}: text became markup"] * ("hostile" in page.classes)
        for link in set(page.links) - {"data:,"}:
            parts = urlsplit(link)
            target = (path.parent / parts.path).resolve() if parts.path else path
            if parts.scheme or parts.netloc or not target.is_relative_to(report) or not target.is_file():
                faults.append(f"{path.name}: {link} is dead")
            elif parts.fragment and target.name != "graph.html" and unquote(parts.fragment) not in ids[target]:
                faults.append(f"{path.name}: {link} has no such place")
    return faults


def copy_with(run, folder, change):
    """A copy of a run whose log is `change(records)`."""
    copy = shutil.copytree(run.path, folder, ignore=lambda at, _: ["agents"] if at == str(run.path) else [])
    records = [json.loads(line) for line in run.log_path.read_text().splitlines()]
    (copy / "events.jsonl").write_text("".join(json.dumps(record) + "\n" for record in change(records)))
    (copy / "result.json").unlink()
    return copy
