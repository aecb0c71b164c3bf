//! The limits of files and definitions, each under a cap on memory and time. `--nocapture` shows what each run took.

mod definitions;
mod parquet_files;
mod streams;
mod text_files;
mod workbooks;

use crate::support::*;

const ALL: &str = "input: {fields: [id], extra: keep}\nsteps: {out: {output: all}}";

/// The cap is on all writable mappings, so it leaves room for the threads' stacks. What is touched is asserted apart.
const CAPPED: &str = r#"
import os, resource, subprocess, sys
resource.setrlimit(resource.RLIMIT_DATA, ((2048 + 512 * os.cpu_count()) << 20,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
status = subprocess.call(["bash", "-o", "pipefail", "-c", sys.argv[1]])
used = resource.getrusage(resource.RUSAGE_CHILDREN)
open("used", "w").write(f"{status} {used.ru_utime + used.ru_stime:.2f} {used.ru_maxrss >> 10}")
"#;

fn project() -> Project {
    Project::new(&[("dsas/all.yaml", ALL), ("capped.py", CAPPED)])
}

struct Run {
    status: f64,
    seconds: f64,
    out: String,
    errors: String,
}

#[track_caller]
fn capped(project: &Project, line: &str) -> Run {
    const MOST_MIB: f64 = 700.0;
    let output = project.shell(r#"python3 capped.py "$LINE""#).env("LINE", line).output().unwrap();
    let used = std::fs::read_to_string(project.path("used")).unwrap();
    let [status, seconds, mib] = used.split(' ').map(|it| it.parse().unwrap()).collect::<Vec<f64>>()[..] else {
        panic!("{used}")
    };
    let [out, errors] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    println!("{seconds:5.2} s {mib:4} MiB  {line:.60}  {:.130}", errors.lines().next().unwrap_or_default());
    assert!(mib < MOST_MIB, "{line} took {mib} MiB");
    Run { status, seconds, out, errors }
}

#[track_caller]
fn passes(project: &Project, line: &str) -> Run {
    let run = capped(project, line);
    assert!(run.status == 0.0, "{line}: {:.500}", run.errors);
    run
}

/// A crash has another status.
#[track_caller]
fn refused(project: &Project, line: &str, cause: &str) {
    let Run { status, errors, .. } = capped(project, line);
    assert!(status == 1.0 && errors.contains(cause), "{line} ended with {status}: {errors:.500}");
}

#[track_caller]
fn file_refused(project: &Project, file: &str, cause: &str) {
    refused(project, &format!("lenswork run dsas/all.yaml {file} >/dev/null"), cause);
}

#[tokio::test]
async fn a_job_past_a_limit_fails_as_such_and_alone() {
    let project = project();
    let wide = format!("id,b\n1{}\n", ",".repeat(20_000));
    project.write("files/wide.csv", &wide);
    for (name, step) in [
        ("read", "rows: {read: wide.csv}"),
        ("lookup", "more: {lookup: {file: wide.csv, key: id}}"),
        ("script", r#"save: {write: '<% s = "ab"; while (true) s += s; %>.csv'}"#),
    ] {
        project.write(&format!("dsas/{name}.yaml"), ALL.replace("steps: {", &format!("steps: {{{step}, ")));
    }
    project.write(
        "dsas/lenient.yaml",
        ALL.replace("{out: {", "{rows: {read: wide.csv, on_error: continue}, out: {from: input, "),
    );
    let server = Server::start(&project).await;
    let start = async |dsa: &str, file: &str| {
        let part = api::UploadJobRequest { file: file.to_owned().into(), ..Default::default() };
        server.upload(options(dsa), [part]).await.unwrap()
    };
    let too_wide = "the row on line 2 has more than the limit of 20000 columns";
    for (dsa, file, cause) in [
        ("all", &*wide, too_wide),
        ("all", &wide["id,b\n".len()..], "the header has more than the limit"),
        ("read", "id\n1", too_wide),
        ("lookup", "id\n1", too_wide),
        ("script", "id\n1", "grown beyond 16 MiB"),
    ] {
        let error = server.ended(start(dsa, file).await).await.error.unwrap();
        assert_eq!(error.reason(), api::ErrorReason::LimitExceeded, "{}", error.message);
        assert_contains(&error.message, cause);
    }
    assert_refused(server.start_lines(options("all"), &["\t".repeat(20_000)]).await, "LIMIT_EXCEEDED", "20000 columns");
    assert_eq!(server.rows(start("lenient", "id\n1").await, "out").await.unwrap(), [["1"]]);
}
