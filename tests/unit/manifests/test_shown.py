"""What a dry run shows of an object."""

from jobtrail.inputs.redaction import without_values
from jobtrail.manifests.showing import without_secrets


def secret(value):
    annotations = {
        "kapp.k14s.io/original": value,
        "objectset.rio.cattle.io/applied": value,
        "jobtrail/lifetime": "run",
    }
    metadata = {"name": "login", "annotations": annotations}
    return {
        "kind": "Secret",
        "metadata": metadata,
        "type": "Opaque",
        "data": {"p": value},
        "stringdata": value,
    }


def test_no_copy_of_a_secrets_data_is_shown():
    assert without_secrets(secret("hunter2")) == secret("***")


def test_a_secret_inside_another_object_is_hidden_and_nothing_else_is():
    def template(value):
        objects = [secret(value), {"kind": "Secret", "name": "a-reference"}]
        return {"kind": "Template", "metadata": {"annotations": {"note": "shown"}}, "objects": objects}

    assert without_secrets(template("hunter2")) == template("***")


def test_a_value_that_a_missing_space_made_part_of_its_key_is_not_quoted():
    refusal = 'Secret "s" is invalid: data[{0}]: Invalid value: {1}: a valid config key must consist of'
    body = {"kind": "Secret", "metadata": {"name": "s"}, "stringData": {"password:hunter2": None}}
    said = refusal.format("password:hunter2", '"password:hunter2"')
    assert without_values(said, body) == refusal.format("***", "***")
