import pytest


@pytest.mark.slow
def test_a_fork_starts_warm(project):
    """The fork server ignores an ImportError, which would only make every test slower."""
    probe = project.write("probe.py", "import sys\nprint('tests.support.warm_up' in sys.modules)")
    assert project.run("runspider", probe, status=None).stdout.startswith("True")
