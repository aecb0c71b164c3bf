"""Installs the jar, and then uses it only from a Maven project outside the checkout."""

import os
import re
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest

from crowd import impatient
from office import office
from servers import ROOT, Server, make_certificate

HERE = Path(__file__).parent
PAGE = (ROOT / "docs/java.md").read_text(encoding="utf-8")
SAMPLES = re.findall(r"```java\n(.*?)```\n(?:\n```text\n(.*?)```)?", PAGE, re.DOTALL)
# Short-lived JVMs are done sooner without the optimizing compiler.
QUICK_JVM = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
SAMPLE_CLASS = """
import dev.lenswork.*;
import dev.lenswork.v1.JobState;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

public class Sample {
    public static void main(String[] args) throws InterruptedException {
        // Never closed: the JVM must exit all the same.
        var server = new TransformServer("127.0.0.1:2229");
        var job = new Job(server);
        %s
    }
}
"""


def run(*command, timeout=180, cwd=None, **environment):
    done = subprocess.run(
        command, cwd=cwd, env=os.environ | environment, timeout=timeout, capture_output=True, encoding="utf-8"
    )
    assert done.returncode == 0, done.stdout[-20_000:] + done.stderr[-20_000:]
    return done.stdout


def maven(folder, *arguments):
    run("mvn", "--batch-mode", "--quiet", *arguments, cwd=folder, timeout=900, MAVEN_OPTS=" ".join(QUICK_JVM))


def copy_sources(source, target):
    return shutil.copytree(source, target, ignore=shutil.ignore_patterns("target"))


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """The target folder of a fresh build, with its lints and its check of the format."""
    root = tmp_path_factory.mktemp("java-build")
    copy_sources(ROOT / "proto", root / "proto")
    client = copy_sources(ROOT / "clients/java", root / "clients/java")
    maven(client, "install")
    return client / "target"


@pytest.fixture(scope="session")
def secure_example(tmp_path_factory):
    folder = tmp_path_factory.mktemp("java-secure")
    server = Server(folder / "project", ROOT / "examples/parts", certificate=make_certificate(folder / "tls"))
    server.token = server.create_token("samples", "--role", "caller")
    shutil.copy(folder / "tls/ca.pem", server.folder)
    with server:
        yield server


def sample_class(number):
    named = re.search(r"public class (\w+)", SAMPLES[number][0])
    return f"samples.n{number}.{named[1] if named else 'Sample'}"


@pytest.fixture(scope="session")
def java(tmp_path_factory, built, example_server, secure_example):
    """Builds the user's project, and gives a function that runs a JVM on its class path."""
    project = copy_sources(HERE, tmp_path_factory.mktemp("java-user") / "project")
    sources = project / "src/main/java"
    # Only to be formatted and linted here; the benchmark checks what it does.
    shutil.copy(ROOT / "benches/clients/JavaTiming.java", sources)
    for number, (code, _) in enumerate(SAMPLES):
        code = code if "public class" in code else SAMPLE_CLASS % code
        code = code.replace("127.0.0.1:2229", example_server.url).replace("https://localhost:2229", secure_example.url)
        file = sources / f"{sample_class(number).replace('.', '/')}.java"
        file.parent.mkdir(parents=True)
        file.write_text(f"package samples.n{number};\n{code}", encoding="utf-8")
    maven(project, "spotless:check", "test-compile", "dependency:build-classpath", "-Dmdep.outputFile=jars.txt")
    path = [project / "target/classes", project / "target/test-classes", (project / "jars.txt").read_text()]
    command = ["java", *QUICK_JVM, "-Dfile.encoding=UTF-8", "-cp", os.pathsep.join(map(str, path))]
    return lambda *arguments, **options: run(*command, *arguments, **options)


# Each blocking method only waits for its Async form.
@pytest.mark.parametrize("form", ["blocking", pytest.param("async", marks=pytest.mark.slow)])
def test_conformance(java, suite, form):
    suite.check(java("Driver", form, suite.script))


@pytest.fixture
def own_servers(tmp_path):
    both = "input: {fields: [id, {qty: integer}]}\nsteps:\n"
    both += "  sent: {output: all, email: stores@example.com}\n  kept: {from: input, output: all}"
    with impatient(tmp_path / "impatient") as hurried, office(tmp_path / "office", both=both) as (delivering, _):
        yield {"impatient": hurried, "office": delivering}


def test_what_only_java_has(java, server, secure_example, scheduling_server, own_servers):
    named = {"server": server, "secure": secure_example, "scheduling": scheduling_server, **own_servers}
    printed = java(
        *(f"-Dlenswork.{name}={each.url}" for name, each in named.items()),
        "-Djunit.jupiter.execution.timeout.default=45s",
        *"org.junit.platform.console.ConsoleLauncher execute --disable-ansi-colors --fail-if-no-tests".split(),
        *(f"--select-class={file.stem}" for file in HERE.glob("src/test/java/*Test.java")),
    )
    assert " 0 tests failed" in printed


@pytest.mark.slow
def test_a_file_and_a_stream_may_be_larger_than_the_heap(java, server, tmp_path):
    file = tmp_path / "rows.csv"
    file.write_text("id,text\n" + f"1,{'x' * 1000}\n" * 60_000)
    assert java("-Xmx48m", "SmallHeap", server.url, file).split() == ["ERROR_REASON_LIMIT_EXCEEDED", "60000"]


@pytest.mark.parametrize("number", range(len(SAMPLES)))
def test_a_sample_prints_what_the_page_says(java, secure_example, number):
    printed = java(sample_class(number), cwd=secure_example.folder, timeout=45, LENSWORK_TOKEN=secure_example.token)
    assert printed == SAMPLES[number][1]


def test_the_page_names_the_dependency_that_is_built_and_used(built):
    dependency = "".join(re.search(r"```xml\n(.*?)```", PAGE, re.DOTALL)[1].split())
    version = re.search(r"<version>(.*?)<", dependency)[1]
    assert dependency in "".join((HERE / "pom.xml").read_text().split())
    assert (built / f"lenswork-{version}.jar").exists()
    with zipfile.ZipFile(built / f"lenswork-{version}-javadoc.jar") as javadoc:
        assert b"startArr" in javadoc.read("dev/lenswork/Job.html")


def test_the_stubs_are_generated_from_the_current_protos(built):
    assert not list((ROOT / "clients/java/src").rglob("v1")), "generated code does not belong in the sources"
    protos = {file.relative_to(ROOT / "proto").as_posix(): file.read_bytes() for file in ROOT.glob("proto/**/*.proto")}
    declared = re.findall(rb"^(?:message|enum) (\w+)", b"".join(protos.values()), re.MULTILINE)
    with zipfile.ZipFile(min(built.glob("lenswork-*.jar"), key=lambda jar: len(jar.name))) as jar:
        assert {name: jar.read(name) for name in jar.namelist() if name.endswith(".proto")} == protos
        assert {f"dev/lenswork/v1/{name.decode()}.class" for name in declared} <= set(jar.namelist())
