"""The fingerprints of our code, against Python's parser and the import linter's graph."""

import ast
import io
import os
import shutil
import subprocess
import sys
import tokenize

import grimp
import pytest

from triage.cases.history import code

DOCUMENTED = (ast.Module, ast.ClassDef, ast.FunctionDef)


def words_of(source, docstring_lines=()):
    tokens = tokenize.generate_tokens(io.StringIO(source).readline)
    kept = (token for token in tokens if token.type != tokenize.COMMENT and token.start[0] not in docstring_lines)
    return [word for token in kept for word in token.string.split()]


def test_only_comments_and_docstrings_are_left_out():
    for module in code.needed_by(code.JUDGE, code.SPLITTER):
        source = code._file_of(module).read_text()
        owners = [node for node in ast.walk(ast.parse(source)) if isinstance(node, DOCUMENTED)]
        docstrings = {node.body[0].lineno for node in owners if ast.get_docstring(node)}
        assert words_of(code.without_remarks(source)) == words_of(source, docstrings), module


def test_a_comment_or_a_docstring_does_not_count():
    plain = 'def f():\n    return "# kept" + \'"\'\n'
    told = (
        '"""Why."""\n\n# it\'s so\ndef f():\n    """Some "words".\n\n    More."""\n    return "# kept" + \'"\'  # "\n'
    )
    assert code.without_remarks(told) == code.without_remarks(plain) == plain.rstrip()
    assert code.without_remarks('x = f(\n    """a"""\n)') != code.without_remarks('x = f(\n    """b"""\n)')


@pytest.mark.parametrize("root", [code.SPLITTER, code.RULES, "triage.oracle", "triage.compare", "triage.reduce"])
def test_all_that_is_imported_counts(root):
    graph = grimp.build_graph("splitter", "triage", cache_dir=None)
    needed = code.needed_by(root, code.SPLITTER)
    assert graph.find_upstream_modules(root) <= needed


def test_the_splitter_has_no_say_in_the_results_of_others():
    theirs, ours = code.needed_by(code.JUDGE), code.needed_by(code.JUDGE, code.SPLITTER)
    assert {"triage.oracle.judge", "triage.running.runner", "splitter.versions"} <= theirs
    assert not [module for module in theirs if module.startswith(("splitter.lowering", "triage.web", "triage.reduce"))]
    lowering = {file.stem for file in (code.ROOT / "splitter/lowering").rglob("[!_]*.py")}
    assert lowering <= {module.rpartition(".")[2] for module in ours}


def test_a_kept_fingerprint_follows_the_files(tmp_path):
    for package in code.PACKAGES:
        shutil.copytree(code.ROOT / package, tmp_path / package)
    home = tmp_path / "home"
    environment = {**os.environ, "COROTRIAGE_HOME": str(home), "DJANGO_SETTINGS_MODULE": "triage.site.settings"}

    def fingerprint():
        program = "from triage.cases.history import code; print(code.fingerprint(code.RULES))"
        return subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, env=environment)

    def append(line):
        with (tmp_path / "splitter/ir/errors.py").open("a") as file:
            file.write(line)

    first = fingerprint()
    append("# a comment\n")
    assert fingerprint() == fingerprint() == first
    append("CHANGED = True\n")
    changed = fingerprint()
    assert changed != first
    (home / "fingerprints.json").write_text("damaged")
    assert fingerprint() == changed
