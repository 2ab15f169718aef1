"""Share's iframe, in a course page on another site."""

from http.server import BaseHTTPRequestHandler

import pytest
from playwright.sync_api import expect

from tests.text.mock_hub import serving

pytestmark = pytest.mark.browser

OWN_TAB = "Open this view in its own tab"
PATIENCE = {"timeout": 120_000}


class CoursePage(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(self.server.frame.encode())


def test_an_embedded_upload_gives_way_to_a_link_where_it_works(lab, tmp_path):
    lab.open("/train?corpus=own")
    expect(lab.page.get_by_test_id("stFileUploader")).to_be_visible(**PATIENCE)
    expect(lab.page.get_by_text(OWN_TAB)).to_be_hidden()
    lab.click("Share")
    snippet = lab.page.locator("code", has_text="<iframe").inner_text(**PATIENCE)

    with serving(CoursePage, frame=snippet) as course, lab.page.context.new_page() as page:
        page.goto(f"http://localhost:{course.server_port}")  # to a browser, not 127.0.0.1's site
        frame = page.frame_locator("iframe")
        expect(frame.get_by_text(OWN_TAB)).to_be_visible(**PATIENCE)
        expect(frame.get_by_test_id("stFileUploader")).to_be_hidden()
        with page.context.expect_page() as opened:
            frame.get_by_text(OWN_TAB).click()
        with opened.value as tab:
            (text := tmp_path / "owls.txt").write_text("Owls hunt at night.")
            expect(tab.get_by_test_id("stFileUploader")).to_be_visible(**PATIENCE)
            with tab.expect_response("**/upload_file/**", **PATIENCE) as upload:
                tab.locator("input[type=file]").set_input_files(text)
            assert upload.value.ok and "display" not in tab.url
