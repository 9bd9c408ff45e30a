"""A rules file that worked with a release means the same today."""

import json

import jobtrail
from tests.release.recorded import each_file, losses, read
from tests.release.waits import going_on


def test_every_rule_id_can_still_be_overridden(commit, serve):
    server = serve(read(commit, "commands/explain")["state"])
    # An id that jobtrail does not know would be a new rule, and is refused for its lack of a `match`.
    rules = json.dumps([{"id": each, "enabled": False} for each in read(commit, "rule-ids")])
    assert jobtrail.explain("work", kubeconfig=server.kubeconfig).causes[0].rule == "suspended"
    causes = jobtrail.explain("work", kubeconfig=server.kubeconfig, rules=rules).causes
    assert "suspended" not in [cause.rule for cause in causes]


@each_file("recorded", "rules")
def test_a_file_with_every_field_finds_the_same_cause(recorded, serve):
    server = serve(recorded["state"])
    today = jobtrail.explain("work", kubeconfig=server.kubeconfig, rules=recorded["rules"]).to_dict()
    causes = {cause["rule"]: cause for cause in today["causes"]}
    assert losses(recorded["cause"], causes.get(recorded["cause"]["rule"])) == []
    assert today["state"] == recorded["job_state"]


@each_file("recorded", "rules")
def test_a_cause_that_the_release_had_reported_is_not_reported_again(recorded, serve):
    """A resumed wait knows a cause by the key of its grace clock."""
    seen, stored = [], recorded["checkpoint"]
    jobtrail.wait(
        "work",
        kubeconfig=serve(recorded["state"]).kubeconfig,
        rules=recorded["rules"],
        on_update=seen.append,
        **going_on(stored, 0.5),
    )
    assert any(clock["said"] for clock in json.loads(stored)["clocks"].values())
    notices = [each.text for each in seen if isinstance(each, jobtrail.Notice)]
    assert [each for each in notices if recorded["cause"]["summary"] in each] == []
