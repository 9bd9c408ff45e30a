import ast
import runpy
import sys

import pytest

from tests.support import ROOT

ENTRY = ROOT / "rundeck-plugin/contents/step.py"


def test_entry_script_has_no_syntax_that_python_2_lacks():
    newer = (ast.JoinedStr, ast.Starred, ast.AnnAssign, ast.NamedExpr, ast.FunctionDef, ast.Match)
    assert [node for node in ast.walk(ast.parse(ENTRY.read_text())) if isinstance(node, newer)] == []


def test_an_old_python_gets_one_clear_line(monkeypatch, capsys):
    with monkeypatch.context() as old:
        old.setattr(sys, "version_info", (3, 9, 18))
        with pytest.raises(SystemExit, match="2"):
            runpy.run_path(str(ENTRY), run_name="__main__")
    assert capsys.readouterr().err == (
        f"jobtrail: Python interpreter: {sys.executable} is Python 3.9; name one that is 3.10 or later\n"
    )
