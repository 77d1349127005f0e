import re


def test_the_demo_keeps_its_promises_and_leaves_the_users_config_alone(project, web):
    users_site = web.catalogue(1)
    project.configure([users_site])
    project.environment["TREADLIGHT_CONFIG"] = str(project.folder / "treadlight.yaml")

    shown = project.run("demo").stdout

    assert "Every promise was kept." in shown
    assert re.search(r"Challenges served / stored +0 / 0 +0 / 0 +[1-9] / 0", shown)
    assert re.search(r"Answered 304, unchanged +5 +5 +5", shown)
    assert users_site.visits == []
    assert [path.name for path in project.folder.iterdir()] == ["treadlight.yaml"]
