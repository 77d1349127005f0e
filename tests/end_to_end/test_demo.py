import re

from tests.support.guide import is_as_shown
from tests.support.paths import ROOT


def test_the_demo_keeps_its_promises_and_leaves_the_users_config_alone(project, web):
    users_site = web.catalogue(1)
    project.configure([users_site])
    project.environment["TREADLIGHT_CONFIG"] = str(project.folder / "treadlight.yaml")

    shown = project.run("demo").stdout

    assert "Every promise was kept." in shown
    assert re.search(r"Challenges served / stored +0 / 0 +0 / 0 +[1-9] / 0", shown)
    assert re.search(r"Answered 304, unchanged +6 +4 +6", shown)
    assert re.search(r"007 +Mug +9.90 EUR +8.90 tea.test +\+1.00 \(\+11.2%\) DEARER", shown)
    assert "10.20 -> 8.90 EUR" in shown
    in_readme = re.search(r"```console\n(.*?)\n```", (ROOT / "README.md").read_text(), re.DOTALL)
    assert is_as_shown(f"…{in_readme[1]}…", shown)
    assert users_site.visits == []
    assert [path.name for path in project.folder.iterdir()] == ["treadlight.yaml"]
