from jobtrail_rundeck.form import Form


def form(context: dict[str, object] | None = None, /, **fields: object) -> Form:
    """A step with these fields, in a context such as {"job.execid": 7}."""
    values = (context or {}) | {f"config.{name}": value for name, value in fields.items()}
    return Form({"RD_" + name.upper().replace(".", "_"): str(value) for name, value in values.items()})
