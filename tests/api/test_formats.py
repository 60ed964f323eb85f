"""Jobs that a released server stored."""

import stored
from hosts import urls_of


def test_a_job_of_format_1_resumes(kind, site, tmp_path):
    urls = site.add(4)
    file, fixture = kind.stored_as
    stored.run_sql(tmp_path / file, stored.read(fixture, site))
    host = kind(tmp_path, keep_secs=2_000_000_000)
    try:
        [job] = host.ok("GET", "/sheaf/jobs")["jobs"]
        assert (job["status"], job["completed"]) == ("cancelled", 2)
        host.ok("POST", f"/sheaf/jobs/{job['id']}/resume")
        assert urls_of(host.documents({"url": f"/v2/batch/scrape/{job['id']}"})) == urls
        assert len(site.hits("/p/")) == 2
    finally:
        host.kill()
