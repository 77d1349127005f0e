import pytest

from tests.support.cluster import Cluster


@pytest.fixture
def cluster(project, redis, postgres):
    return Cluster(project, redis, postgres.new_database())
