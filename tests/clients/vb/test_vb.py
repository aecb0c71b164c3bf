import collections
import http.server
import json
import os
import random
import re
import threading
import urllib.request

import pytest
from vb_hosts import CLIENT, HERE, HOSTS, finish, install_libreoffice, vb_module

from conformance import escape
from office import office
from projects import Project
from servers import Server, free_port, make_certificate


@pytest.fixture(scope="module")
def libreoffice(tmp_path_factory):
    with HOSTS["libreoffice"](tmp_path_factory.mktemp("libreoffice")) as running:
        yield running


@pytest.fixture(scope="module")
def wine(tmp_path_factory):
    with HOSTS["wine"](tmp_path_factory.mktemp("wine")) as running:
        yield running


@pytest.fixture(params=HOSTS)
def host(request):
    return request.getfixturevalue(request.param)


def assert_passed(printed, count):
    assert printed.splitlines() == [f"{count} passed, 0 failed"], printed


def test_the_conformance_suite(host, suite):
    host.trust(suite.ca)
    suite.check(host.run(HERE / "driver.bas", SCRIPT=host.path(suite.script)))


def test_the_documented_idioms_in_vba(libreoffice, server):
    assert_passed(libreoffice.run(HERE / "idioms.bas", URL=server.url), 5)


def test_the_documented_idioms_in_vbscript(wine, server):
    printed = wine.run_script((HERE / "idioms.vbs").read_text().replace("127.0.0.1:2229", server.url))
    assert printed.splitlines() == ["True", "b;1;a;0;True", 'no record has the id "B"', "2 0", "awake"]


def test_the_other_members(host, server):
    assert_passed(host.run(HERE / "members.bas", URL=server.url), 46)


def test_pauses(host):
    assert_passed(host.run(HERE / "pauses.bas"), 3)


def test_a_callers_own_sleep_is_the_one_that_runs(host, tmp_path):
    module = tmp_path / "Own.bas"
    module.write_text(
        'Sub Sleep(ms)\n    Say "own " & ms\nEnd Sub\n'
        'Sub Main()\n    Sleep 1\n    ServerAt("").Pause 2\n    Say "done"\nEnd Sub\n'
    )
    assert host.run(module).splitlines() == ["own 1", "done"]


def test_a_callers_declare_of_sleep_does_not_disturb_the_client(libreoffice, tmp_path):
    module = tmp_path / "Declares.bas"
    module.write_text(
        'Private Declare Sub Sleep Lib "kernel32" (ByVal ms As Long)\n'
        'Sub Main()\n    ServerAt("").Pause 2\n    Say "done"\n    Sleep 2\nEnd Sub\n'
    )
    assert re.match(r"done\nerror 73 ", libreoffice.run(module))


def test_unset_elements_at_the_end_are_no_rows(host, tmp_path):
    dsa = "input: {fields: [%s]}\nsteps: {rows: {output: all}}"
    with Project(tmp_path / "project", one=dsa % "id", two=dsa % "id, text") as project:
        assert_passed(host.run(HERE / "unset.bas", URL=project.url), 11 if host.name == "wine" else 17)


def test_a_refused_read_names_the_property(host, tmp_path):
    with office(tmp_path / "office") as (delivering, _):
        printed = host.run(HERE / "refusals.bas", URL=delivering.url, RECIPIENT="buyer@example.com")
    retrieved, delivered = (f"set the Job's `readAgain` to read it {how}" for how in ("once more", "all the same"))
    advice = [line.rpartition("; ")[2] for line in printed.splitlines()]
    assert advice == ["1", retrieved, retrieved, "1", delivered, "1"], printed


def test_winhttp_errors_are_in_words(wine, server, tmp_path):
    with Server(tmp_path / "stranger", certificate=make_certificate(tmp_path / "unknown")) as stranger:
        causes = {
            f"http://127.0.0.1:{free_port()}": "no connection could be made; check that the server is running",
            stranger.url: "certificate",
            server.url.replace("http", "https"): "check that the server uses TLS",
        }
        printed = wine.run(HERE / "unreachable.bas", URLS=",".join(causes))
    for line, (url, cause) in zip(printed.splitlines(), causes.items(), strict=True):
        assert re.fullmatch(rf"cannot reach {url}: .*{cause}.* \(error [0-9A-F]{{8}}\)", line), printed


def test_values_under_other_regional_settings(host, server):
    with host.in_germany():
        assert_passed(host.run(HERE / "values.bas", URL=server.url), 22)


def test_a_calc_sheet(libreoffice, server):
    assert_passed(libreoffice.run(HERE / "calc.bas", URL=server.url), 28)


def test_money_cells_are_not_rounded(wine):
    assert wine.run_script((HERE / "money.vbs").read_text()).splitlines() == ["0.123456 Date", "one cell"]


def test_random_text_comes_back_and_is_found(host, server, tmp_path):
    choose = random.Random(2229)
    atoms = [*'aAbB 7"\\/,:[]{}\n\r\t\b\x01\x02\x03\x1f\x7fΩω🔩', "\\u0041", "\\n", '","', '"]},{"', "null"]
    calls = [(["scenario", "random"], []), (["server", server.url, "", "", "60"], [])]
    # With and without control characters, since a page that has a \u escape is decoded in another way.
    for letters in (atoms, [atom for atom in atoms if atom >= " "]):
        rows = [
            ["".join(choose.choices("aAbB Ωω", k=choose.randrange(4))), "".join(choose.choices(letters, k=size % 9))]
            for size in range(120)
        ]
        calls += [(["record", key, text or "<null>"], []) for key, text in rows]
        calls += [(["start", "High", "", "echo", ""], ["started"]), (["results", "true"], [str(len(rows))])]
        calls += [(["fields", str(at + 1)], [key, text or "<null>"]) for at, (key, text) in enumerate(rows)]
        for wanted in ("".join(choose.choices("aAbB Ωω", k=size % 4)) for size in range(120)):
            found = [row for row in rows if row[0] == wanted]
            found += [row for row in rows if row[0].strip().upper() == wanted.strip().upper()]
            calls.append((["item", wanted], [tab_separated(found[0]) if found else "missing"]))
    script = tmp_path / "script.txt"
    script.write_text("".join(("\t".join(map(escape, line)) or "<none>") + "\n" for call in calls for line in call))
    assert_passed(host.run(HERE / "driver.bas", SCRIPT=host.path(script)), len(calls))


def tab_separated(fields):
    return "\t".join('"' + each.replace('"', '""') + '"' if re.search("[\t\r\n]", each) else each for each in fields)


class Mock(http.server.BaseHTTPRequestHandler):
    """Answers as a proxy or a failing server might. The first part of the path says how."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        case = self.path.split("/")[1]
        page = {"schema": [{"name": "id"}], "records": [{"fields": ["a/b"]}], "totalSize": "1", "later": [None, 1.5]}
        status, body = 200, json.dumps(page, indent=2).replace("/", "\\/")
        if case.endswith("-page") and "readId" in request:
            if request["readId"] != self.server.read_ids.setdefault(case, request["readId"]):
                status, body = 400, '{"number": 7}'
            elif "pageToken" not in request:
                self.server.reads[case] += 1
                body = json.dumps({**page, "totalSize": "2", "nextPageToken": "1"})
            elif self.server.reads[case] == 1:
                status, body = (503, body) if case == "lost-page" else (429, '{"number": 27, "retryAfter": 1}')
        elif case == "silent":
            self.server.has_ended.wait()
            return
        elif case == "cut":
            body = body[:-3]
        elif case.isdigit():
            status, body = int(case), "<html>No</html>"
        self.send_response(status)
        self.send_header("Content-Type", "application/json; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Location", "/spaced/")
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


def test_odd_answers(host):
    expected = {
        "spaced": ["0 1 a/b"],
        "cut": ["16 0"],
        "silent": ["16 0"],
        "502": ["16 0"],
        "404": ["18 0"],
        "307": ["18 0"],
        # No part of the rows after a failure, and the same read_id when the caller tries again.
        "lost-page": ["16 0", "0 2 a/b a/b"],
        "refused-page": ["27 0", "0 2 a/b a/b"],
    }
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Mock) as mock:
        mock.read_ids, mock.reads, mock.has_ended = {}, collections.Counter(), threading.Event()
        threading.Thread(target=mock.serve_forever, daemon=True).start()
        try:
            printed = host.run(HERE / "answers.bas", URL=f"127.0.0.1:{mock.server_port}", CASES=",".join(expected))
        finally:
            mock.has_ended.set()
            mock.shutdown()
    assert printed.splitlines() == [line for lines in expected.values() for line in lines]


def samples(language, server):
    page = (CLIENT.parents[1] / "docs/vb.md").read_text().replace("127.0.0.1:2229", server.url)
    return re.findall(rf"^```{language}\n(.*?)^```", page, flags=re.DOTALL | re.MULTILINE)


def test_the_vba_samples_of_the_docs(libreoffice, example_server, tmp_path):
    module = tmp_path / "Parts.bas"
    code = "\n".join(samples("vb", example_server)).replace("MsgBox", "Say")
    assert re.findall(r"^Sub (\w+)", code, flags=re.MULTILINE) == [
        "CleanParts",
        "ReadEveryOutput",
        "CleanSheet",
        "ReviewParts",
    ]
    module.write_text(f"Option Explicit\n{code}")
    printed = libreoffice.run(module, HERE / "samples.bas")
    assert printed.splitlines() == [
        "A1\tResistor, 4.7 kΩ, 1%, 0603\tPassives/Resistors",
        "A2\tCapacitor, 100 nF, 50 V, Ceramic\tPassives/Capacitors",
        "Passives/Capacitors",
        "cleaned: 1",
        "doubtful: 2",
        "007|Resistor, 4.7 kΩ, 1%, 0603|Passives/Resistors",
        "1\tThermal pad, 20 x 20 mm\tThermal",
    ]


def test_the_sample_for_another_library(libreoffice, example_server):
    [sample] = samples("basic", example_server)
    install_libreoffice.install(libreoffice.profile, [])
    module = vb_module.Module("Module1", False, sample.replace("MsgBox", "Say"), None)
    (libreoffice.profile / "user/basic/Standard/Module1.xba").write_text(install_libreoffice.module_xml(module))
    assert libreoffice.run(macro="Standard.Module1.Main") == "Clean and classify suppliers' part descriptions\n"


def test_the_commands_of_the_docs_on_a_new_machine(example_server, tmp_path):
    def newest_job():
        with urllib.request.urlopen(f"{example_server.url}/lenswork.v1.JobService/ListJobs", b"{}") as answer:
            return json.load(answer).get("jobs", [{}])[0]

    before = newest_job()
    (tmp_path / "clients").symlink_to(CLIENT.parent)
    (tmp_path / "Parts.bas").write_text(samples("vb", example_server)[0])
    [commands] = samples("sh", example_server)
    finish(["sh", "-ec", commands], cwd=tmp_path, env={"PATH": os.environ["PATH"], "HOME": str(tmp_path)})
    after = newest_job()
    assert after.get("id") != before.get("id")
    assert [step["name"] for step in after["steps"] if step.get("resultsRetrieved")] == ["cleaned"]


def test_the_vbscript_sample_of_the_docs(wine, example_server):
    [sample] = samples("vbscript", example_server)
    assert wine.run_script(sample).splitlines() == ["A1: Passives/Resistors"]
