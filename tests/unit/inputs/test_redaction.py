"""An API server's refusal keeps its field paths and reasons, and loses the manifest's values."""

import pytest

from jobtrail.inputs.redaction import without_values

CONTAINER = {
    "name": "main",
    "args": ["--key=s3cr3t-key", 'say "a<b"\nsecond line', "template", "pw"],
    "env": [{"name": "PASSWORD", "value": "hunter2"}, {"name": "PIN", "value": 482913}],
}
BODY = {
    "apiVersion": "batch/v1",
    "kind": "Job",
    "metadata": {"name": "work", "labels": {"app": "work", "policy": "Never"}},
    "spec": {"template": {"spec": {"containers": [CONTAINER]}}},
}


@pytest.mark.parametrize(
    "marked",  # what goes is between « and »
    [
        'Job.batch "work" is invalid: metadata.labels: Invalid value: «"hunter2"»: a valid label must be',
        r'spec.a: Invalid value: «"x\": y, ]\\"»: must be short',
        "[spec.a: Invalid value: «-1»: too low, spec.b: Duplicate value: «7», spec.c: Required value]",
        '[spec.template.spec.containers[0].name: Required value, spec.v[0].name: Not found: «"x"»]',
        'spec.restartPolicy: Unsupported value: «"Nevr"»: supported values: "OnFailure", "Never"',
        'spec.template: Invalid value: «{"env":[{"value":"a}: b"}]}»: field is immutable',
        'spec.template: Invalid value: «core.PodSpec{Env:[]core.EnvVar{Value:"x"}, P:(*int64)(nil)}»: no',
        'spec.template.metadata.labels: Invalid value: «map[string]string{"a":"b"}»: does not match',
        "spec.a: Invalid value: field is immutable",
        'spec.a: Invalid value: «"cut off in the midd»',
        "json: cannot unmarshal number «1.5» into Go struct field JobSpec.spec.parallelism of type int32",
        "json: cannot unmarshal number into Go struct field EnvVar.spec.template.env.value of type string",
        'parsing time «"hunter2"» as "2006-01-02T15:04:05Z07:00": cannot parse «"nter2"» as "2006"',
        'strict decoding error: unknown field "spec.template.spec.contianers"',
        'admission webhook "p" denied the request: "main" sets PASSWORD to «hunter2» and PIN to «482913».',
        "denied the request: key «s3cr3t-key» is revoked, and so are «'pw'» and «second line»",
        r'denied the request: «"say \"a\u003cb\"\nsecond line"» is not allowed',
        'jobs.batch "work" is forbidden: User "me" cannot create resource "jobs" in API group "batch"',
    ],
)
def test_values_go_and_the_rest_stays(marked):
    message = marked.replace("«", "").replace("»", "")
    expected = "***".join(marked.replace("»", "«").split("«")[::2])
    assert without_values(message, BODY) == expected


@pytest.mark.parametrize(
    "message",
    [
        'Job.batch "cockroachdb-init" is invalid: spec.template: Required value',
        "spec.strategy.rollingUpdate: Forbidden: may not be specified when strategy `type` is 'Recreate'",
        'limits[memory]: fractional byte value "512m" is invalid, must be an integer',
        'User "etl-init" cannot create resource "jobs" in API group "batch" in the namespace "init"',
    ],
)
def test_names_and_the_servers_own_words_stay(message):
    container = {"args": ["init", "create", "invalid"], "resources": {"limits": {"memory": "512m"}}}
    spec = {"strategy": {"type": "Recreate"}, "containers": [container]}
    assert without_values(message, {"metadata": {"name": "cockroachdb-init"}, "spec": spec}) == message


@pytest.mark.parametrize("key", ["type", "name", "userName"])
def test_no_key_makes_a_secrets_value_public(key):
    secret = {"kind": "Secret", "stringData": {key: "Hunter"}}
    assert without_values("denied: Hunter is too weak", secret) == "denied: *** is too weak"


def test_an_excerpt_of_the_body_is_dropped():
    start = "the object provided is unrecognized (must be of type Job): bad"
    assert without_values(start + ' ({"a":"hunt ...)', BODY) == start
