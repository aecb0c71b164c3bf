//! Generated cases, which must come out as they do in BeanShell, commons-lang3 and Java.

mod beanshell;
mod dates;
mod string_util;

use std::{
    io::Write,
    path::Path,
    process::{Command, Stdio},
    sync::LazyLock,
};

use crate::support::{assert_none, render_in, world};

const JARS: [&str; 2] = ["/usr/share/java/bsh.jar", "/usr/share/java/commons-lang3.jar"];
const ADVICE: &str = "install default-jdk-headless (17 or later), libbsh-java and libcommons-lang3-java";

/// The class path, once the oracle is compiled.
static CLASS_PATH: LazyLock<String> = LazyLock::new(|| {
    JARS.iter().for_each(|jar| assert!(Path::new(jar).exists(), "{jar} is missing: {ADVICE}"));
    let (jars, classes) = (JARS.join(":"), concat!(env!("CARGO_TARGET_TMPDIR"), "/oracle"));
    let compiled = Command::new("javac")
        .args(["-J-XX:TieredStopAtLevel=1", "-Xlint:all", "-Werror", "-cp", &jars, "-d", classes])
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/Oracle.java"))
        .output()
        .unwrap_or_else(|error| panic!("javac does not start ({error}): {ADVICE}"));
    assert!(compiled.status.success(), "{}", String::from_utf8_lossy(&compiled.stderr));
    format!("{jars}:{classes}")
});

struct Case {
    template: String,
    zone: &'static str,
    /// The same, as `Oracle.java` takes it.
    question: Vec<String>,
}

impl Case {
    fn our_answer(&self) -> String {
        let mut world = world();
        world.job.zone = self.zone.parse().unwrap();
        match render_in(&mut world, &self.template) {
            Ok(text) => text.as_str().to_owned(),
            Err(error) => error.class().map_or_else(|| error.to_string(), |class| format!("!{class}")),
        }
    }
}

fn java_answers(cases: &[Case]) -> Vec<String> {
    let mut java = Command::new("java")
        .args(["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", &CLASS_PATH, "Oracle"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap_or_else(|error| panic!("java does not start ({error}): {ADVICE}"));
    let line = |case: &Case| case.question.iter().map(hex::encode).collect::<Vec<_>>().join(" ") + "\n";
    // It answers only after the last question, so neither pipe can block the other.
    java.stdin.take().unwrap().write_all(cases.iter().map(line).collect::<String>().as_bytes()).unwrap();
    let answers = String::from_utf8(java.wait_with_output().unwrap().stdout).unwrap();
    answers.lines().map(|line| String::from_utf8(hex::decode(line).unwrap()).unwrap()).collect()
}

fn assert_agree(cases: &[Case]) {
    let answers = java_answers(cases);
    assert_eq!(answers.len(), cases.len());
    let thrown = answers.iter().filter(|answer| answer.starts_with('!')).count();
    println!("{} cases, of which {thrown} throw", cases.len());
    assert!(thrown < cases.len() / 2, "too many cases end early to show much");
    let failures = cases.iter().zip(answers).filter_map(|(case, theirs)| {
        let ours = case.our_answer();
        (ours != theirs).then(|| format!("{} in {}\n  ours {ours:?}\n  Java {theirs:?}", case.template, case.zone))
    });
    assert_none(&failures.collect::<Vec<_>>());
}

/// As Java source.
fn literal(text: &str) -> String {
    let escaped = text.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n").replace('\r', r"\r");
    format!("\"{escaped}\"")
}
