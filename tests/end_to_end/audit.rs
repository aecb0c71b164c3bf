//! The audit log says who did what, and holds none of their data.

use serde_json::Value;

use crate::support::*;

const HELD: &str = "
params: {pin: {default: ''}}
variables: {LAST: {}}
schedule: {cron: '0 0 1 1 *'}
steps:
  rows: {sql: \"select 'confidential' as text\"}
  check: {review: {edit: [text]}}
  out: {from: check.approved, output: all}";

#[tokio::test]
async fn every_change_read_and_refusal_is_on_record_after_a_kill() {
    let project = Project::new(&[("dsas/held.yaml", HELD)]);
    project.run("lenswork token create boss --role admin >boss && lenswork token create buyer >buyer").unwrap();
    let server = Server::start(&project).await;
    let address = &server.address;
    let by = |who: &str, line: &str| {
        project.run(&format!("LENSWORK_SERVER={address} LENSWORK_TOKEN=$(cat {who} || echo guess) lenswork {line}"))
    };
    let start = async || {
        let id = by("buyer", "job start held --param pin=confidential").unwrap();
        eventually("it waits", async || by("buyer", &format!("job show {id}")).unwrap().contains("waiting")).await;
    };
    start().await;
    by("boss", "review approve 1 --all").unwrap();
    (0..2).for_each(|_| assert_contains(&by("buyer", "job results 1 --again").unwrap(), "confidential"));
    start().await;
    for line in ["job cancel 2", "job retry 2", "job delete 1"] {
        by("buyer", line).unwrap();
    }
    by("buyer", "variable set LAST confidential").unwrap_err();
    by("nobody", "job list").unwrap_err();
    for line in ["variable set LAST confidential", "variable reset LAST", "schedule pause held", "backup copy"] {
        by("boss", line).unwrap();
    }
    project.curl(&format!("-d token=$(cat boss) {address}/sign-in"));
    project.run("lenswork schedule resume held && lenswork token revoke buyer").unwrap();
    eventually("the token is revoked", async || project.run("lenswork audit").unwrap().contains("is revoked")).await;
    drop(server);

    let log = project.run("lenswork audit --json").unwrap();
    let entries = log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let brief = |entry: Value| {
        let text = |key| entry[key].as_str().unwrap_or_default().split(':').next().unwrap().to_owned();
        assert_eq!(text("from") == "127.0.0.1", !["(server)", "(owner)"].contains(&text("who").as_str()), "{entry}");
        format!("{} {} {} {}", text("who"), text("action"), entry["job"].as_u64().unwrap_or(0), text("what"))
    };
    let mut entries = Vec::from_iter(entries.skip(1).map(brief));
    // The minute may have turned between the two reads.
    entries.dedup();
    let expected = [
        "buyer start 1 held",
        "boss decide 1 check",
        "buyer read 1 out",
        "buyer start 2 held",
        "buyer cancel 2 held",
        "buyer retry 2 held",
        "buyer delete 1 held",
        "buyer refused 0 /lenswork.v1.VariableService/SetVariable",
        "(unknown) refused 0 /lenswork.v1.JobService/ListJobs",
        "boss set 0 LAST",
        "boss reset 0 LAST",
        "boss pause 0 held",
        "boss backup 0 ",
        "boss sign_in 0 ",
        "(owner) resume 0 held",
        "(server) change 0 the token `buyer` is revoked",
    ];
    assert_eq!(entries, expected);
    assert!(!log.contains("confidential") && !log.contains("lw_"), "{log}");
    let of_job = project.run("lenswork audit --since 1h --who buyer --job 2").unwrap();
    assert_eq!(of_job.lines().filter(|line| line.ends_with("job 2 held")).count(), 3, "{of_job}");
    assert_eq!(project.run("lenswork audit --since 2999-01-01").unwrap(), "");
}
