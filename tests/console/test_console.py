import csv
import re
import urllib.error
import urllib.request

import pytest
from playwright.sync_api import expect

from projects import Project, eventually
from receivers import PASSWORD, Mail, ftp
from servers import ROOT, free_port

MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"
EXAMPLE = ROOT / "examples/review"
PLAIN = "input: {fields: [id, text, {qty: integer}]}\nsteps: {check: {review: {}}, out: {output: all}}"


def sign_in(page, token):
    page.get_by_label("Token").fill(token)
    page.keyboard.press("Enter")


def test_a_file_is_uploaded_watched_corrected_and_downloaded(tmp_path, open_page, look):
    parts = tmp_path / "parts <b>.csv"
    parts.write_text((EXAMPLE / "parts.csv").read_text() + f"20421,{MARKUP}\n")
    project = Project(tmp_path / "p", "", EXAMPLE)
    caller, reviewer = project.create_token("purchasing"), project.create_token("stores", "--role", "reviewer")
    with project:
        page = open_page(project)
        page.goto("/dsas/parts")
        sign_in(page, "guess")
        expect(page.get_by_role("alert")).to_contain_text("does not know that token")
        look(page, "sign-in")
        sign_in(page, caller)
        page.locator("#file").set_input_files(parts)
        look(page, "dsa")
        page.get_by_role("button", name="Start").click()
        expect(page.locator("h1")).to_contain_text("waiting for review")
        expect(page.locator(".facts")).to_contain_text("parts <b>.csv")
        expect(page.locator(".node", has_text="check").last).to_be_visible()
        look(page, "job-waiting")

        desk = open_page(project)
        desk.goto("/")
        sign_in(desk, reviewer)
        expect(desk.get_by_role("link", name="#1")).to_be_visible()
        look(desk, "reviews")
        desk.get_by_role("link", name="#1").click()
        expect(desk.locator("#cursor")).to_be_visible()
        for key in ("a", "a", "r", "End", "Enter"):
            desk.keyboard.press(key)
        desk.keyboard.type(f"{MARKUP}, mended")
        desk.keyboard.press("Tab")
        desk.keyboard.type("=Other")
        desk.keyboard.press("Enter")
        expect(desk.locator("#counts")).to_contain_text("3 approved · 1 rejected")
        expect(desk.get_by_role("row").last).to_contain_text(f"{MARKUP}, mended")
        assert desk.locator("main img, main b").count() == 0
        look(desk, "review")
        desk.get_by_role("button", name="Approve the rest").click()
        expect(desk.locator("#said")).to_contain_text("the job has gone on")

        expect(page.locator("h1")).to_contain_text("completed")
        expect(page.locator(".data").last).to_contain_text("rejected by stores")
        assert "resultsRetrieved" not in project.job(1, caller)["steps"][-2]
        look(page, "job")
        with page.expect_download() as download:
            page.get_by_label("Download cleaned as csv").click()
        rows = list(csv.reader(download.value.path().read_text().splitlines()))
        assert len(rows) == 21 and rows[-1] == ["20421", f"{MARKUP}, mended", "'=Other"]
        assert project.job(1, caller)["steps"][-2]["resultsRetrieved"]


def test_the_grid_holds_few_of_many_rows_and_shows_a_conflict(tmp_path, open_page):
    with Project(tmp_path / "p", plain=PLAIN) as project:
        job = project.start("plain", [f"{n}\ttext {n}\t1" for n in range(1, 50_001)])
        project.reach(job, "WAITING_FOR_REVIEW")
        page = open_page(project)
        page.goto("/reviews/1/1")
        page.get_by_label("Your name").fill("stores")
        page.get_by_role("gridcell", name="text 1", exact=True).click()
        page.keyboard.press("End")
        expect(page.locator("#cursor")).to_have_text("text 50000")
        assert page.get_by_role("row").count() < 30
        for key in ("Shift+ArrowUp", "Shift+ArrowUp", "r", "u", "n"):
            page.keyboard.press(key)
        expect(page.locator("#counts")).to_contain_text("2 rejected")
        expect(page.locator("#cursor")).to_have_text("text 1")
        page.locator("#grid").evaluate("grid => grid.scrollTo(0, grid.scrollHeight / 2)")
        expect(page.get_by_role("gridcell", name="text 25005")).to_be_visible()

        for key in ("Home", "ArrowRight", "Enter", "x", "Enter"):
            page.keyboard.press(key)
        expect(page.locator("#said")).to_contain_text("row 1: field `qty`: 'x' is not an integer")
        expect(page.get_by_role("row").nth(1)).to_contain_text("undecided")
        expect(page.locator("#cursor textarea")).to_have_value("x")
        for key in ("Escape", "ArrowDown", "5"):
            page.keyboard.press(key)
        project.call("ReviewService/DecideRows", jobId=job, reviewer="buying", decisions=[{"row": 2, "verdict": 3}])
        expect(page.locator("#cursor textarea")).to_have_value("5")
        page.keyboard.press("Enter")
        expect(page.locator("#said")).to_contain_text("rejected by buying")
        expect(page.get_by_role("row").nth(2)).to_contain_text("rejected")
        expect(page.locator("#cursor textarea")).to_have_value("5")


def test_a_doubtful_row_is_shown_beside_its_counterpart(tmp_path, open_page, look):
    dsa = """
    input: {fields: [id, text]}
    steps:
      twins: {match: {fields: [text]}}
      narrow: {sql: "select id, text, match_id, match_text, match_reason, cluster from twins.doubtful"}
      check: {review: {}}
      out: {output: [id]}
    """
    with Project(tmp_path / "p", pairs=dsa) as project:
        job = project.start("pairs", ["1\tPhone 13 black", "2\tPhone 13 <b>Pro</b> black", "3\tGarden hose"])
        project.reach(job, "WAITING_FOR_REVIEW")
        page = open_page(project)
        page.goto("/reviews/1/3")
        expect(page.locator("#pair dd").first).to_have_text("Phone 13 <b>Pro</b> black")
        expect(page.locator("#pair dd").nth(1)).to_have_text("Phone 13 black")
        expect(page.locator("#pair mark")).to_have_text(["b", "Pro", "b"])
        look(page, "pair")
        project.call("ReviewService/DecideRows", jobId=job, reviewer="buying", decisions=[{"row": 1, "verdict": 2}])
        assert page.request.get("/v1/reviews/1/examples/check.tsv").text() == "a_id\tb_id\tlabel\n2\t1\t1\n"


def test_every_page_shows_its_subject_and_no_secret(tmp_path, open_page, look):
    load = f"""
    description: {MARKUP}
    params: {{plant: {{default: berlin, one_of: [berlin, lyon]}}, note: {{default: none}}}}
    variables: {{nights: {{type: integer, default: "0", description: Nights that were loaded}}}}
    input: {{fields: [id, {{qty: integer}}]}}
    steps:
      make:
        procedure:
          - {{name: table, target: {{connection: erp, sql: "create table if not exists stock (id text, qty int)"}}}}
      keep: {{from: input, load: {{connection: erp, table: stock, template: append}}}}
      count: {{variable: {{name: nights, increment: 1}}}}
      out: {{from: input, output: all, email: ops@example.com}}
    """
    night = """
    schedule: {cron: '0 2 * * *', timezone: Europe/Berlin}
    steps: {one: {sql: "select 'a' as id, 1 as qty"}, each: {run: load}}
    """
    with Mail() as mail, ftp(tmp_path, port := free_port()):
        settings = f"""
        connections:
          erp: {{url: "sqlite:erp.db"}}
          warehouse: {{url: "postgres://etl:hidden@127.0.0.1:{free_port()}/dw"}}
        mail: {{url: "smtp://127.0.0.1:{mail.port}", from: jobs@example.com, allow: ["*@example.com"]}}
        ftp: {{Drop: {{url: "ftp://drop@127.0.0.1:{port}", password: {{file: secret}}}}}}
        """
        project = Project(tmp_path / "p", settings, EXAMPLE, load=load, night=night, broken="steps: {a: {mpa: {}}}")
        project.write("secret", PASSWORD)
        with project:
            page = open_page(project)

            def shows(name, text):
                expect(page.locator("main")).to_contain_text(text)
                assert page.locator("main img[src=x], main b").count() == 0
                assert PASSWORD not in page.content() and "etl:hidden" not in page.content()
                look(page, name)

            page.goto("/")
            shows("jobs-empty", "No jobs yet")
            project.reach(project.start("night", description=MARKUP), "COMPLETED")
            shows("jobs", MARKUP)
            page.get_by_role("link", name="#1").click()
            page.locator("#children").get_by_role("link", name="#2").click()
            shows("job-child", "create table if not exists stock")
            expect(page.locator("#about")).to_contain_text("delivered")

            page.goto("/dsas")
            shows("dsas", MARKUP)
            page.get_by_role("link", name="broken").click()
            shows("dsa-broken", "mpa")
            page.goto("/dsas/load")
            page.get_by_label("Or paste rows").fill(f"a\t{MARKUP}")
            page.get_by_label("plant").select_option("lyon")
            page.get_by_role("button", name="Start").click()
            shows("job-failed", "is not an integer")
            expect(page.locator(".facts")).to_contain_text("lyon")
            page.get_by_role("button", name="Retry").click()
            expect(page.locator("#log")).to_contain_text("retried")
            page.goto("/jobs/2/log")
            shows("log", "create table if not exists stock")
            page.goto("/jobs?state=failed&dsa=load")
            expect(page.locator("tbody tr")).to_have_count(1)
            page.goto(f"/jobs/{project.start('parts', ['1' + chr(9) + 'misc.'])}")
            page.get_by_role("button", name="Cancel").click()
            expect(page.locator("h1")).to_contain_text("cancelled")
            deleted = page.url
            page.get_by_role("button", name="Delete").click()
            expect(page.locator("h1")).to_contain_text("Jobs")
            page.goto(deleted)
            shows("missing", "there is no job")

            page.goto("/lenses")
            look(page, "lenses-empty")
            page.get_by_label("Description").fill("RES SMD 4K7 OHM 1% 1/10W 0603 <b>reel</b>")
            shows("lenses", "Resistor, 4.7 kΩ, 1%, 0.1 W, 0603")
            expect(page.locator(".span", has_text="4K7")).to_contain_text("resistance")

            page.goto("/schedules")
            shows("schedules", "Europe/Berlin")
            page.get_by_role("button", name="Pause night").click()
            expect(page.locator("main")).to_contain_text("paused")
            page.goto("/variables")
            shows("variables", "nights")
            page.get_by_role("link", name="nights").click()
            page.get_by_label("New value").fill("40")
            page.get_by_role("button", name="Set", exact=True).click()
            shows("variable", "by hand")
            assert project.command("variable", "get", "nights") == "40\n"

            page.goto("/server")
            for name in ("erp", "mail", "Drop"):
                page.get_by_role("button", name=f"Test {name}").click()
                expect(page.get_by_role("row", name=re.compile(f"^{name} "))).to_contain_text("it answers")
            page.get_by_role("button", name="Test warehouse").click()
            shows("server", "refused")
            page.set_viewport_size({"width": 390, "height": 800})
            for path in ("jobs", "jobs/2", "dsas/parts"):
                page.goto(f"/{path}")
                look(page, f"narrow-{path.replace('/', '-')}")


class Stay(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, *_):
        return None


def fetch(project, path, body=None, **headers):
    request = urllib.request.Request(
        project.url + path, body, {name.replace("_", "-"): it for name, it in headers.items()}
    )
    try:
        return urllib.request.build_opener(Stay).open(request)
    except urllib.error.HTTPError as error:
        return error


def cookie_of(project, token, next_path="/"):
    answer = fetch(project, "/sign-in", f"token={token}&next={next_path}".encode())
    assert answer.headers["Location"] == "/" and "HttpOnly" in answer.headers["Set-Cookie"]
    assert token not in answer.headers["Set-Cookie"]
    return answer.headers["Set-Cookie"].split(";")[0]


def test_pages_are_under_the_same_access_check(tmp_path):
    project = Project(tmp_path / "p", "", plain=PLAIN)
    owner, other = project.create_token("owner"), project.create_token("other", "--dsa", "else")
    with project:
        project.start("plain", ["1\tprivate\t1"], owner, description="private")
        cookie = cookie_of(project, other, "//example.com/")
        assert b"private" not in fetch(project, "/jobs?dsa=plain&owner=owner", Cookie=cookie).read()
        assert b"plain" not in fetch(project, "/dsas", Cookie=cookie).read()
        refused = {
            "/jobs/1": 404,
            "/jobs/1/log": 404,
            "/dsas/plain": 403,
            "/reviews/1/1": 403,
            "/server": 403,
            "/variables": 403,
        }
        assert {path: fetch(project, path, Cookie=cookie).status for path in refused} == refused
        assert "default-src 'none'" in fetch(project, "/server", Cookie=cookie).headers["Content-Security-Policy"]

        assert fetch(project, "/sign-out", b"", Cookie=cookie, Origin=project.url).status == 303
        assert fetch(project, "/jobs", Cookie=cookie).status == 303
        cookie = cookie_of(project, owner)
        assert fetch(project, "/jobs/1", Cookie=cookie).status == 200
        project.command("token", "revoke", "owner")
        eventually(lambda: fetch(project, "/jobs/1", Cookie=cookie).status == 303)


@pytest.mark.parametrize("has_tokens", [True, False])
def test_another_site_cannot_send_a_form(tmp_path, has_tokens):
    project = Project(tmp_path / "p", "", plain=PLAIN)
    token = project.create_token("root", "--role", "admin") if has_tokens else ""
    with project:
        job, own = project.start("plain", ["1\ta\t1"], token), {"Cookie": cookie_of(project, token)} if token else {}
        project.reach(job, "WAITING_FOR_REVIEW", token)
        foreign = [
            {"Origin": "http://127.0.0.1:1"},
            {"Origin": "null"},
            {"Sec_Fetch_Site": "same-site"},
            {"Sec_Fetch_Site": "cross-site"},
        ]
        for headers in foreign + [{}] * has_tokens:
            assert fetch(project, "/jobs/1/cancel", b"", **own, **headers).status == 403
            if token:
                assert (
                    fetch(project, "/lenswork.v1.JobService/CancelJob", b'{"jobId": 1}', **own, **headers).status == 403
                )
        assert fetch(project, "/v1/jobs/1/results/out.csv", Sec_Fetch_Site="cross-site", **own).status == 403
        assert fetch(project, "/reviews/1/1", Sec_Fetch_Site="cross-site", **own).status == 200
        assert project.job(job, token)["state"].endswith("WAITING_FOR_REVIEW")
        assert fetch(project, "/jobs/1/cancel", b"", Origin=project.url, **own).status == 303
