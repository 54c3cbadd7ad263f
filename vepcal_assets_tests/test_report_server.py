import subprocess
import sys

import requests

from vepcal_assets.commands import report_server
from vepcal_assets_tests.services.processes import free_port, running, wait_until


def test_no_link_leads_out_of_the_releases(tmp_path):
    releases, private = tmp_path / "releases", tmp_path / "private.html"
    private.write_text("a patient")
    for folder, page in [("html", "index.html"), ("htm", "index.htm"), ("file", "report.html")]:
        (releases / folder).mkdir(parents=True)
        (releases / folder / page).symlink_to(private)
    (releases / "folder").symlink_to(tmp_path)
    (releases / "own").mkdir()
    (releases / "own/report.html").write_text("a report")
    (releases / "own/index.html").symlink_to("report.html")

    port = free_port()
    with running(
        [sys.executable, "-m", report_server.__name__, releases, port], stdin=subprocess.PIPE
    ) as server:

        def get(path):
            return requests.get(f"http://127.0.0.1:{port}/{path}", timeout=10)

        assert wait_until(lambda: get("own/"), 30).text == get("own/report.html").text == "a report"
        for path in ("html/", "html", "html%2f", "html/index.html", "htm/", "file/report.html", "folder/"):
            assert get(path).status_code == 404, path
        server.stdin.close()
