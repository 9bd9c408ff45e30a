import re

from jobtrail.diagnosis.rules import with_overrides
from tests.support import ROOT

DOCS = ROOT / "docs"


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
