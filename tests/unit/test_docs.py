import ast
import re
from dataclasses import fields

from jobtrail import Connection
from jobtrail.diagnosis.rules import with_overrides
from tests.support import ROOT

DOCS = ROOT / "docs"


def first_column(page, heading):
    section = (DOCS / page).read_text("utf-8").split(f"# {heading}\n")[1].split("\n#")[0]
    cells = re.findall(r"^\| (.+?) \|", section, re.MULTILINE)
    return set(re.findall(r"`(.+?)`", " ".join(cells)))


def notice_ids():
    """Read from the source, since no fast test can bring about every notice."""
    files = (ROOT / "core").rglob("*.py")
    nodes = (node for file in files for node in ast.walk(ast.parse(file.read_text("utf-8"))))
    return {
        part.value
        for call in nodes
        if isinstance(call, ast.Call) and ast.unparse(call.func).lower().endswith(("notice", "obstacle"))
        for given in (*call.args[:1], *(each.value for each in call.keywords if each.arg == "id"))
        for part in ([given.body, given.orelse] if isinstance(given, ast.IfExp) else [given])
        if isinstance(part, ast.Constant)
    }


def test_every_field_of_a_connection_is_described():
    assert first_column("library.md", "Connection") == {each.name for each in fields(Connection)}


def test_each_promised_notice_id_is_in_the_source():
    promised = first_column("cli.md", "Notice ids")
    assert "gap" in promised
    assert promised - notice_ids() == set()


def test_the_example_rules_load():
    [example] = re.findall(r"```yaml\n(.*?)```", (DOCS / "rules.md").read_text("utf-8"), re.DOTALL)
    assert with_overrides(example)[0].id == "vault-sealed"


def test_every_link_leads_somewhere():
    pages = [*ROOT.glob("*.md"), *DOCS.glob("*.md")]
    links = [
        (page, link) for page in pages for link in re.findall(r"\]\(([^:)#]+)[#)]", page.read_text("utf-8"))
    ]
    assert links
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []
