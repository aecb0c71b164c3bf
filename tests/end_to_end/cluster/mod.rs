//! DSAs with `engine: cluster` give what the local engine gives.

mod processes;

use std::{fmt::Write, process::Stdio};

use processes::Cluster;
use proptest::prelude::RngExt;

use crate::{
    scenarios,
    support::{BINARY, Daemon, Project, Server, api, assert_contains, eventually, options, repository, seeded},
};

const LENS: &str = "terms: {Widget: [wdgt]}\n";

/// Every kind of step that runs there, with a branch that rejoins, bad rows, and a join that is shuffled.
const STEPS: &str = "
params: {factor: {type: integer, default: 3}}
steps:
  parts: {read: SOURCE}
  priced: {map: {each: cast(cents as integer) * $factor / cast(qty as integer), text: trim(text)}}
  known: {filter: text <> ''}
  named: {lookup: {file: plants.csv, key: plant, fields: [city], missing: reject}}
  read: {lens: {use: [shop, electronics], text: text}}
  size: {route: {small: each < 100, large: otherwise}}
  both: {from: [size.large, size.small], map: {half: each / 2}}
  rows: {output: [id, city, description, category, attributes, each, half]}
  saved: {from: both, write: out/rows.parquet}
  bad: {from: [priced.rejected, named.rejected], output: all}
  pairs:
    sql: >
      select a.city, sum(a.each + b.half) as total, count(*) as n, max(regexp_replace(a.description, '\\d+', '#')) as last
      from both a join both b on a.id = b.id where a.id not in (select id from priced.rejected)
      group by a.city order by total desc
  sums: {output: all}
  counts: {from: [priced.stats, size.stats], output: all}
";

fn project(rows: usize, source: &str, setting: &str) -> Project {
    let steps = STEPS.replace("SOURCE", source);
    let project = Project::new(&[
        ("lenswork.yaml", setting),
        ("lenses/shop.yaml", LENS),
        ("dsas/local.yaml", &steps),
        ("dsas/remote.yaml", &format!("engine: cluster{steps}")),
        ("dsas/copy.yaml", "input: {fields: [], extra: keep}\nsteps: {out: {output: all}}"),
        ("files/plants.csv", "plant,city\n1,Århus\n2,Köln\n3,東京\n"),
    ]);
    let (mut random, mut text) = (seeded(rows as u64), "id\tplant\tqty\tcents\ttext\n".to_owned());
    for id in 0..rows {
        let [plant, qty, cents, ohms] = [5, 20, 900, 400].map(|limit| random.random_range(0..limit));
        let words = ["", " wdgt größe 2 ", &format!("RES {ohms} OHM 1/4W 5%")][id % 3].to_owned();
        writeln!(text, "{id}\t{plant}\t{qty}\t{cents}\t{words}").unwrap();
    }
    project.write("files/parts.tsv", text);
    project
}

/// The outputs of a job, and the rows of the file that it has written.
async fn results(project: &Project, server: &Server, job: i64) -> Vec<Vec<Vec<String>>> {
    let ended = server.ended(job).await;
    assert_eq!(ended.state(), api::JobState::Completed, "{ended:?}");
    let written = project.run("lenswork run dsas/copy.yaml files/out/rows.parquet && rm -r files/out").unwrap();
    let counts =
        ended.steps.iter().map(|step| vec![format!("{} {} {}", step.rows_in, step.rows_out, step.rows_rejected)]);
    let mut results = vec![written.lines().map(|line| vec![line.to_owned()]).collect(), counts.collect()];
    for step in ["rows", "bad", "sums", "counts"] {
        results.push(server.rows(job, step).await.unwrap());
    }
    assert!(results.iter().all(|rows| rows.len() > 1));
    results
}

async fn results_of(dsa: &str, project: &Project, server: &Server) -> Vec<Vec<Vec<String>>> {
    results(project, server, server.start_query(options(dsa), &[]).await.unwrap()).await
}

#[tokio::test]
#[ignore = "starts a cluster"]
async fn the_rows_are_the_local_ones_also_when_an_executor_is_killed() {
    // With the rows of its own, and with those that another executor must fetch from it.
    for (folder, sign) in [("storage", "reports"), ("1", "arrow")] {
        let mut cluster = Cluster::start().await;
        let project = project(120_000, "parts.tsv", &cluster.setting);
        let server = Server::start(&project).await;
        let expected = results_of("local", &project, &server).await;
        assert!(results_of("remote", &project, &server).await == expected);
        eventually("the shuffles are deleted", async || cluster.files_in("1").is_empty()).await;

        let job = server.start_query(options("remote"), &[]).await.unwrap();
        let has_rows = |path: &std::path::PathBuf| {
            path.to_string_lossy().contains(sign) && path.metadata().is_ok_and(|it| it.len() > 1000)
        };
        eventually("it is in mid-job", async || cluster.files_in(folder).iter().any(has_rows)).await;
        cluster.processes[1].kill().unwrap();
        assert_eq!(server.job(job).await.state(), api::JobState::Running);
        // The job has pinned its lens.
        project.write("lenses/shop.yaml", "terms: {Gadget: [wdgt]}\n");
        assert!(results(&project, &server, job).await == expected);
        assert_contains(&cluster.log(0), "Removing executor");
        assert_eq!(cluster.files_in("storage"), [] as [std::path::PathBuf; 0]);
    }
}

#[tokio::test]
#[ignore = "starts a cluster and S3"]
async fn parquet_goes_through_s3() {
    let s3 = Daemon::start("tests/s3", &[]);
    let endpoint = format!("http://127.0.0.1:{}", s3.port);
    let variables = [
        ("AWS_ENDPOINT", &*endpoint),
        ("AWS_ALLOW_HTTP", "true"),
        ("AWS_ACCESS_KEY_ID", "tester"),
        ("AWS_SECRET_ACCESS_KEY", "secret"),
    ];
    let variables = variables.map(|(name, value)| (name, value.to_owned()));
    let cluster = Cluster::start_on(Some("s3://rows/some place"), &variables).await;
    let project =
        project(40_000, "{file: parts.parquet, fields: [{id: integer}, plant, qty, cents, text]}", &cluster.setting);
    // The cluster writes a row group for each task, so the next job has several to deal out.
    project.write(
        "dsas/make.yaml",
        "engine: cluster\nsteps: {a: {read: parts.tsv}, b: {filter: 'true'}, c: {write: parts.parquet}}",
    );
    assert!(project.shell("lenswork run dsas/make.yaml").envs(variables.clone()).status().unwrap().success());
    let mut command = Server::command();
    command.envs(variables);
    let server = Server::start_with(&project, command).await;
    assert!(results_of("remote", &project, &server).await == results_of("local", &project, &server).await);
    let signed = "--aws-sigv4 aws:amz:us-east-1:s3 --user tester:secret -H 'x-amz-content-sha256: UNSIGNED-PAYLOAD'";
    let listing = project.run(&format!("curl -sSf {signed} '{endpoint}/rows?list-type=2'")).unwrap();
    assert_contains(&listing, "<KeyCount>0</KeyCount>");
}

#[tokio::test]
#[ignore = "starts a cluster"]
async fn the_scenarios_give_their_recorded_output_on_the_cluster() {
    let cluster = Cluster::start().await;
    let stand_in = Project::new(&[]);
    std::os::unix::fs::symlink(repository().join("tests/end_to_end/cluster/on-cluster"), stand_in.path("lenswork"))
        .unwrap();
    let path = format!("{}:{}", stand_in.path("").display(), std::env::var("PATH").unwrap());
    let variables = [("PATH", &*path), ("REAL_LENSWORK", BINARY), ("CLUSTER_SETTING", &cluster.setting)];
    let names = ["expressions", "file_steps", "lenses", "lookup", "routing", "sql", "step_keys"];
    let differences: Vec<String> = names.iter().flat_map(|name| scenarios::differences(name, &variables)).collect();
    assert!(differences.is_empty(), "{}", differences.join("\n"));
    let plans = cluster.log(0).matches("execution query job received").count();
    assert!(plans > 50, "only {plans} plans were sent");
}

#[tokio::test]
#[ignore = "starts a cluster"]
async fn a_cancelled_job_leaves_nothing_and_a_missing_scheduler_is_named() {
    let mut cluster = Cluster::start().await;
    let project = project(120_000, "parts.tsv", &cluster.setting);
    let server = Server::start(&project).await;
    let job_id = server.start_query(options("remote"), &[]).await.unwrap();
    eventually("it runs there", async || cluster.log(0).contains("job submitted")).await;
    server.client().cancel_job(api::CancelJobRequest { job_id }).await.unwrap();
    assert_eq!(server.ended(job_id).await.state(), api::JobState::Cancelled);
    eventually("the scheduler has heard of it", async || cluster.log(0).contains("Received cancellation")).await;
    eventually("its files are gone", async || cluster.files_in("storage").is_empty()).await;

    cluster.processes[0].kill().unwrap();
    let output = project.shell("lenswork run dsas/remote.yaml --step rows").stdout(Stdio::null()).output().unwrap();
    assert_contains(&String::from_utf8_lossy(&output.stderr), "step `priced`: the cluster's scheduler at 127.0.0.1:");
}

#[test]
fn check_names_the_steps_that_cannot_run_there() {
    let dsa = "engine: cluster
input: {fields: [id, text]}
steps:
  same: {match: {fields: [text]}}
  up: {sql: 'with recursive r as (select 1 as n union all select n + 1 from r where n < 3) select * from r'}
  out: {output: all}";
    let project = Project::new(&[("dsas/a.yaml", dsa)]);
    let errors = project.run("lenswork check").unwrap_err();
    assert_contains(&errors, "dsas/a.yaml:1:9: lenswork.yaml has no `cluster`");
    assert_contains(&errors, "step `same` cannot run on the cluster, which does not have a `match` step");
    assert_contains(&errors, "step `up` cannot run on the cluster, which does not have WITH RECURSIVE");
}
