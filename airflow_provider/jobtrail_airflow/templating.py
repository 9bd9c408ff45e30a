"""Rendering an argument that is not among an operator's `template_fields`."""

from typing import Any

from jinja2 import TemplateError, meta  # comes with Airflow

from jobtrail import SettingsError
from jobtrail_airflow.airflow_versions import Context


def render_text(operator: Any, field: str, template: str, context: Context, **more: object) -> str:
    """Always as text. With native templates, Airflow would turn the password 1e3 into 1000.0."""
    jinja = operator.dag.get_template_env(force_sandboxed=True)
    try:
        # Only these, since Airflow 2 warns of each deprecated name that is read.
        used = meta.find_undeclared_variables(jinja.parse(template))
        known = {name: context[name] for name in used if name in context}
        return str(jinja.from_string(template).render(known | more))
    except TemplateError as error:
        raise SettingsError(f"cannot be rendered: {error}", field) from None
