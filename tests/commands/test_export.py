import csv
import errno
import io
import json
import subprocess
import sys
from subprocess import PIPE

import pytest

from crawler.commands.export import output, write_csv
from crawler.errors import TreadlightError
from tests.db.samples import NOON, attempt, items, page


@pytest.fixture
def database_url(project):
    return f"sqlite:///{project.state_dir}/treadlight.db"


def test_json_lines_are_utf8_and_one_line_each_in_any_locale(project, write):
    text = "Größe\u2028日本\u2029\x85\n"
    write(page(text=text))
    project.environment |= {"LC_ALL": "C", "PYTHONIOENCODING": "ascii"}
    [line] = project.run("export", "pages").stdout.splitlines()
    assert "Größe" in line
    assert json.loads(line)["text"] == text


def test_a_csv_file_replaces_the_old_one_and_keeps_its_mode(project, write):
    write(items({"title": 'é, "quoted"'}))
    path = project.write("items.csv", "old")
    path.chmod(0o600)
    assert "1 row" in project.run("export", "items", "-o", "items.csv").stderr
    [row] = csv.DictReader(io.StringIO(path.read_text("utf-8")))
    assert json.loads(row["fields"]) == {"title": 'é, "quoted"'}
    assert path.stat().st_mode & 0o777 == 0o600


def test_site_text_cannot_become_a_formula():
    formulas = ["=1+1", "+1", "-1+1", "@SUM(A1)", "\t=1", "\r=1", "  =1"]
    harmless = ["-19.90", "a=b", "plain"]
    out = io.StringIO(newline="")
    write_csv(out, ["text"], [{"text": text} for text in formulas + harmless])
    out.seek(0)
    assert [row["text"] for row in csv.DictReader(out)] == [f"'{f}" for f in formulas] + harmless


def test_since_takes_a_time_or_an_age(project, write):
    write(attempt("/ancient", at=0), attempt("/before", at=NOON - 1), attempt("/noon"))
    since_noon = project.export("attempts", "--since=2030-01-01T14:00+02:00")
    assert [row["url"] for row in since_noon] == ["https://shop.example/noon"]
    assert len(project.export("attempts", "--since=3000d", "--domain=Shop.Example")) == 2


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        (["page"], "choose from pages"),
        (["pages", "-o", "pages.xlsx"], ".csv or .jsonl"),
        (["pages", "-o", "missing/pages.csv"], "cannot write missing/pages.csv"),
        (["pages", "--since", "yesterday"], "--since"),
        (["pages", "--domain", "https://shop.example/"], "--domain"),
    ],
)
def test_a_mistake_gets_one_line(project, arguments, hint):
    [line] = project.run("export", *arguments, status=2).output.splitlines()
    assert hint in line


def test_a_failed_export_leaves_the_old_file(tmp_path):
    path = tmp_path / "pages.jsonl"
    path.write_text("old")
    with pytest.raises(TreadlightError, match="No space"), output(path) as out:
        out.write("half of the new")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert [(file, file.read_text()) for file in tmp_path.iterdir()] == [(path, "old")]


def test_a_closed_pipe_ends_quietly(project, write):
    write(*(page(f"/{n}", text="x" * 10_000) for n in range(100)))
    command = [sys.executable, "-m", "crawler.cli", "export", "pages"]
    with subprocess.Popen(
        command, cwd=project.folder, env=project.environment, stdout=PIPE, stderr=PIPE
    ) as export:
        export.stdout.readline()
        export.stdout.close()
        assert (export.stderr.read(), export.wait()) == (b"", 0)
