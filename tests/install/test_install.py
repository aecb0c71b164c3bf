"""Every way to install, by the manual's commands, from a clone of the last commit: uncommitted changes are not seen.

LENSWORK_BIN names a binary to take in place of `cargo install`.
These are one file so that they go to one pytest worker, which builds once.
"""

import email
import json
import os
import re
import shutil
import sys
import tomllib
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import jsonschema
import pytest
import vb_hosts
import yaml
from manual import DEFAULT_ADDRESS, command, path_with, sample, serving, shell

from servers import ROOT

pytestmark = pytest.mark.slow
HERE = Path(__file__).parent


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    yield folder
    shutil.rmtree(folder)


@pytest.fixture(scope="module")
def clone(scratch):
    shell(f"git clone --quiet {ROOT.as_uri()} lenswork", scratch)
    return scratch / "lenswork"


@pytest.fixture(scope="module")
def version(clone):
    return tomllib.loads((clone / "Cargo.toml").read_text())["workspace"]["package"]["version"]


@pytest.fixture(scope="module")
def binary(scratch, clone):
    installed = scratch / "cargo/bin/lenswork"
    if built := os.environ.get("LENSWORK_BIN"):
        installed.parent.mkdir(parents=True)
        shutil.copy(built, installed)
    else:
        install = command(clone / "docs/install.md", "cargo install --locked --git").replace("URL", clone.as_uri())
        # In pytest's own folder, where a relative CARGO_TARGET_DIR means what it did.
        shell(f"{install} --root {scratch}/cargo", Path.cwd(), timeout=3 * 3600)
    assert installed.is_file()
    return installed


@pytest.fixture(scope="module")
def archive(scratch, clone, binary):
    """The folder that the release archive unpacks to."""
    make = command(clone / "docs/install.md", "packaging/archive").replace("FOLDER", "../release")
    made = shell(make, clone, LENSWORK_BIN=str(binary))
    shell(f"tar -xzf {made}", scratch / "release")
    [folder] = [path for path in (scratch / "release").iterdir() if path.is_dir()]
    return folder


@pytest.fixture(scope="module")
def address(scratch, clone, binary):
    """Of a server of the example, for the clients."""
    shutil.copytree(clone / "examples", scratch / "served/examples")
    serve = command(clone / "README.md", "lenswork serve")
    with serving(serve, scratch / "served", PATH=path_with(binary.parent)) as address:
        yield address


def check_the_readme(source, programs, folder):
    """Runs the commands of the README in `source` on a copy of its examples, with the `lenswork` in `programs`."""
    readme, path = source / "README.md", path_with(programs)
    shutil.copytree(source / "examples", folder / "examples")
    cleaned = (source / "examples/parts/tests/cleaned.tsv").read_text()

    resistors = shell(command(readme, "lenswork lens apply"), folder, PATH=path).splitlines()
    assert resistors[1:] == ["Resistor, 4.7 kΩ, 1%, 0.1 W, 0603\tPassives/Resistors"] * 3
    assert shell(command(readme, "lenswork run"), folder, PATH=path) == cleaned
    with serving(command(readme, "lenswork serve"), folder, PATH=path) as address:
        assert shell(command(readme, "curl ").replace(DEFAULT_ADDRESS, address), folder) == cleaned


def test_the_installed_binary_runs_the_readme(clone, binary, tmp_path):
    check_the_readme(clone, binary.parent, tmp_path)


def test_the_archive_runs_the_readme(archive, tmp_path):
    check_the_readme(archive, archive / "bin", tmp_path)


def test_the_versions_agree(clone, binary, archive, version):
    assert shell(f"{binary} --version", clone) == f"lenswork {version}\n"
    assert archive.name.startswith(f"lenswork-{version}-linux-")
    assert tomllib.loads((clone / "clients/python/pyproject.toml").read_text())["project"]["version"] == version
    assert ElementTree.parse(clone / "clients/java/pom.xml").findtext("{*}version") == version
    assert f"\n## {version}\n" in (clone / "CHANGELOG.md").read_text()

    rust = tomllib.loads((clone / "Cargo.toml").read_text())["workspace"]["package"]["rust-version"]
    for name in ("README.md", "docs/install.md", "packaging/Dockerfile", ".github/workflows/ci.yml"):
        assert set(re.findall(r"(?:Rust |rust:)(\d+\.\d+)", (clone / name).read_text())) == {rust}, name


def test_bash_completes_a_command(archive):
    ask = 'COMP_WORDS=(lenswork ser) COMP_CWORD=1; _lenswork lenswork ser lenswork; echo "${COMPREPLY[@]}"'
    for load in ("source completions/lenswork.bash", command(archive / "docs/install.md", "source <(")):
        printed = shell(f"{load}\ncomplete -p lenswork\n{ask}", archive, PATH=path_with(archive / "bin"))
        assert printed.endswith("-F _lenswork lenswork\nserve\n")


def read_yaml(text):
    """As an editor reads it, to which a date is text."""
    return json.loads(json.dumps(yaml.safe_load(text), default=str))


@pytest.mark.parametrize(
    ("kind", "pattern"),
    [
        ("dsa", "examples/*/dsas/*.yaml"),
        ("lens", "examples/*/lenses/*.yaml"),
        ("lens", "server/lens/built-in/*.yaml"),
        ("settings", "examples/*/lenswork.yaml"),
        ("template", "server/engine/templates/*.yaml"),
        ("test", "examples/*/tests/*.yaml"),
    ],
)
def test_a_schema_accepts_the_examples_and_refuses_an_unknown_key(clone, archive, kind, pattern):
    schema = json.loads((archive / f"schemas/{kind}.json").read_text())
    jsonschema.Draft202012Validator.check_schema(schema)
    examples = [read_yaml(file.read_text()) for file in clone.glob(pattern)]
    assert examples
    for example in examples:
        jsonschema.validate(example, schema)
        with pytest.raises(jsonschema.ValidationError, match="colour"):
            jsonschema.validate(example | {"colour": "red"}, schema)


def test_the_schema_refuses_a_misspelt_step(archive):
    dsa = (archive / "examples/parts/dsas/clean_parts.yaml").read_text().replace("route:", "rout:")
    with pytest.raises(jsonschema.ValidationError, match="'rout'"):
        jsonschema.validate(read_yaml(dsa), json.loads((archive / "schemas/dsa.json").read_text()))


def test_the_links_of_the_manual_stay_in_the_archive(archive):
    targets = {
        (page.parent / link).resolve()
        for page in archive.rglob("*.md")
        for link in re.findall(r"\]\(([\w./-]+)[#)]", page.read_text())
    }
    assert archive / "LICENSE" in targets
    assert targets - set(archive.rglob("*")) == set()


@pytest.fixture(scope="module")
def wheel(scratch, clone):
    shell(f"{command(clone / 'docs/install.md', 'pip wheel')} --wheel-dir {scratch}", clone)
    [built] = scratch.glob("*.whl")
    return built


def test_the_wheel_has_its_licence_types_and_metadata(clone, wheel, version):
    assert wheel.name == f"lenswork-{version}-py3-none-any.whl"
    info = f"lenswork-{version}.dist-info"
    with zipfile.ZipFile(wheel) as files:
        assert {name.split("/")[0] for name in files.namelist()} == {"lenswork", info}
        assert "lenswork/py.typed" in files.namelist()
        assert files.read(f"{info}/licenses/LICENSE") == (clone / "LICENSE").read_bytes()
        metadata = email.message_from_bytes(files.read(f"{info}/METADATA"))
    assert metadata["License-Expression"] == "Apache-2.0"
    assert f"Python {metadata['Requires-Python'].removeprefix('>=')} or later" in (clone / "docs/python.md").read_text()
    assert metadata.get_all("Provides-Extra") == ["arrow", "pandas", "polars"]
    assert metadata["Description-Content-Type"] == "text/markdown"


@pytest.mark.parametrize("source", ["wheel", "clone", "git"])
def test_pip_installs_the_python_client(clone, wheel, address, tmp_path, source):
    page, path = clone / "docs/python.md", path_with(tmp_path / "venv/bin")
    install = {
        "wheel": f"pip install {wheel}",
        "clone": command(page, "pip install"),
        "git": command(clone / "docs/install.md", "pip install 'git+").replace("URL", clone.as_uri()),
    }
    shell(f"{sys.executable} -m venv venv", tmp_path)
    shell(install[source], clone, PATH=path, PYTHONPATH="")
    (tmp_path / "parts.py").write_text(sample(page, "python", address))
    assert shell("python parts.py", tmp_path, PATH=path, PYTHONPATH="") == sample(page, "text")


def test_a_new_maven_project_uses_the_jar(clone, version, address, tmp_path):
    # A local repository of its own, which shares the user's downloads but not the group dev.lenswork.
    repository, page = tmp_path / "repository", clone / "docs/java.md"
    repository.mkdir()
    for group in Path.home().glob(".m2/repository/*"):
        if group.name != "dev":
            (repository / group.name).symlink_to(group)
    options = f"-Dmaven.repo.local={repository} -XX:TieredStopAtLevel=1"
    shell(command(page, "mvn "), clone, MAVEN_OPTS=options)
    with zipfile.ZipFile(repository / f"dev/lenswork/lenswork/{version}/lenswork-{version}.jar") as jar:
        assert jar.read("META-INF/LICENSE") == (clone / "LICENSE").read_bytes()

    pom = (HERE / "pom.xml").read_text().replace("<!-- dependency -->", sample(page, "xml"))
    (tmp_path / "pom.xml").write_text(pom)
    (tmp_path / "src/main/java").mkdir(parents=True)
    (tmp_path / "src/main/java/CleanParts.java").write_text(sample(page, "java", address))
    shell("mvn compile dependency:build-classpath -Dmdep.outputFile=jars", tmp_path, MAVEN_OPTS=options)
    printed = shell('java -Dfile.encoding=UTF-8 -cp "target/classes:$(<jars)" CleanParts', tmp_path)
    assert printed == sample(page, "text")


def test_the_vb_files_have_the_line_ends_that_vba_imports(archive):
    files = [*archive.glob("clients/vb/modules/*"), *archive.glob("clients/vb/windows/*")]
    assert files
    assert [file.name for file in files if re.search(rb"(?<!\r)\n", file.read_bytes())] == []


def test_the_archives_vbscript_runs_in_wine(archive, address, tmp_path, monkeypatch):
    monkeypatch.setattr(vb_hosts, "CLIENT", archive / "clients/vb")
    with vb_hosts.Wine(tmp_path) as wine:
        assert wine.run_script(sample(archive / "docs/vb.md", "vbscript", address)) == "A1: Passives/Resistors\n"


def test_the_archives_modules_run_in_libreoffice(archive, address, tmp_path):
    page, said = archive / "docs/vb.md", tmp_path / "said.txt"
    shutil.copytree(archive / "clients", tmp_path / "clients")
    say = f'Sub Say(text)\nOpen "{said}" For Append As #1\nPrint #1, text\nClose #1\nEnd Sub\n'
    (tmp_path / "Parts.bas").write_text(sample(page, "vb", address).replace("MsgBox", "Say") + say)
    environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "LANG": "C.UTF-8"}
    vb_hosts.finish(["sh", "-ec", sample(page, "sh")], cwd=tmp_path, env=environment)
    assert said.read_text().splitlines() == [
        "A1\tResistor, 4.7 kΩ, 1%, 0603\tPassives/Resistors",
        "A2\tCapacitor, 100 nF, 50 V, Ceramic\tPassives/Capacitors",
        "Passives/Capacitors",
    ]


@pytest.fixture
def unit(archive, tmp_path):
    """The service's unit, with the folders that it names moved to `tmp_path`."""
    text = (archive / "packaging/lenswork.service").read_text()
    text = re.sub("/srv/|/var/lib/", lambda folder: f"{tmp_path}{folder[0]}", text)
    (tmp_path / "lenswork.service").write_text(text.replace("/usr/local/bin/", f"{archive}/bin/"))
    return tmp_path / "lenswork.service"


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd-analyze")
def test_systemd_has_nothing_to_say_of_the_unit(unit):
    assert shell(f"systemd-analyze verify {unit} 2>&1", unit.parent) == ""


def test_the_units_command_serves_the_example(archive, unit, tmp_path):
    project, data = tmp_path / "srv/lenswork", tmp_path / "var/lib/lenswork"
    shutil.copytree(archive / "examples/parts", project)
    data.mkdir(mode=0o700, parents=True)
    with serving(command(unit, "ExecStart=").removeprefix("ExecStart="), tmp_path) as address:
        answer = shell(command(archive / "README.md", "curl ").replace(DEFAULT_ADDRESS, address), archive)
    assert answer == (project / "tests/cleaned.tsv").read_text()
    assert any(data.iterdir())
    assert not (project / ".lenswork").exists()


def test_actionlint_has_nothing_to_say_of_the_workflow(clone):
    assert shell("actionlint .github/workflows/ci.yml", clone) == ""
