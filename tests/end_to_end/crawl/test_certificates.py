import pytest


@pytest.fixture(scope="module")
def crawl(shared_web, crawl_together):
    trusting = {"ca_file": str(shared_web.ca_file)}
    return crawl_together(
        status=3,
        unknown=shared_web.catalogue(1, tls=True),
        trusted=(shared_web.catalogue(1, tls=True), trusting),
        misnamed=(shared_web.catalogue(1, tls=True, certified_as="other.test"), trusting),
        unchecked=(shared_web.catalogue(1, tls=True), {"verify_certificates": False}),
    )


@pytest.mark.parametrize("name", ["trusted", "unchecked"])
def test_a_domain_may_name_its_authority_or_opt_out(crawl, name):
    assert crawl.pages(getattr(crawl, name)).keys() == {"/", "/1"}


@pytest.mark.parametrize("name", ["unknown", "misnamed"])
def test_any_other_certificate_is_verified(crawl, name):
    site = getattr(crawl, name)
    assert site.visits == []
    assert {row["verdict"] for row in crawl.attempts(site)} == {"server_error"}
    assert "certificate" in crawl.attempts(site)[0]["error"].lower()


def test_the_summary_says_what_to_do(crawl):
    assert "ca_file" in crawl.output


def test_the_systems_folder_of_certificates_is_trusted(web, project, tmp_path):
    site = web.catalogue(1, tls=True)
    (tmp_path / "0123abcd.0").write_bytes(web.ca_file.read_bytes())
    project.environment["SSL_CERT_DIR"] = str(tmp_path)
    project.configure([site])
    assert "2 fetched" in project.crawl().output
