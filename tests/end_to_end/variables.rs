//! Lasting variables on a server. The rest is in `scenarios/variables.txt`.

use api::variable_service_client::VariableServiceClient;

use crate::support::*;

#[tokio::test]
async fn jobs_that_write_a_variable_take_turns() {
    let counting = |first, second| {
        format!(
            "steps: {{a: {{variable: {{name: {first}, increment: 1}}}}, b: {{variable: {{name: {second}, increment: 1}}}}}}"
        )
    };
    let project = Project::new(&[
        ("lenswork.yaml", "variables: {A: {type: integer, default: 0}, B: {type: integer, default: 0}}"),
        ("dsas/ab.yaml", &counting("A", "B")),
        ("dsas/ba.yaml", &counting("B", "A")),
    ]);
    let server = Server::start(&project).await;
    let jobs = (0..40).map(async |n| {
        let options = api::JobOptions { priority: n % 4, ..options(["ab", "ba"][n as usize % 2]) };
        server.ended(server.start_query(options, &[]).await.unwrap()).await.error
    });
    assert_eq!(futures::future::join_all(jobs).await, vec![None; 40]);
    // The command finds the server by its data folder.
    assert_eq!(project.run("lenswork run dsas/ab.yaml && lenswork variable get B").unwrap(), "41\n");

    let (mut client, name) = (VariableServiceClient::new(server.channel.clone()), "A".to_owned());
    let (mut values, mut request) =
        (Vec::new(), api::ListVariableHistoryRequest { name, page_size: 7, ..Default::default() });
    loop {
        let page = client.list_variable_history(request.clone()).await.unwrap().into_inner();
        values.extend(page.values.into_iter().map(|it| it.value.unwrap()));
        request.page_token = page.next_page_token;
        if request.page_token.is_empty() {
            break;
        }
    }
    assert_eq!(values, (1..=41).rev().map(|n| n.to_string()).collect::<Vec<_>>());
}

#[tokio::test]
async fn a_retry_sees_a_mended_variable_unless_it_has_used_the_old_value() {
    let dsa = "
variables: {PARTS: {type: integer, default: 0}, LABEL: {default: old}}
steps:
  first: {procedure: [{target: {connection: db, sql: 'create table t as select #LABEL as label'}}]}
  second: {procedure: [{target: {connection: db, sql: 'select <@= 12 / #PARTS @> as share, #LABEL as label'}}]}
  out: {output: all}";
    let project = Database::new(Kind::Postgres).await.project(&[("dsas/share.yaml", dsa)]);
    let server = Server::start(&project).await;
    assert_contains(&project.run("lenswork run dsas/share.yaml").unwrap_err(), "/ by zero");
    project.run("lenswork variable set PARTS 4 && lenswork variable set LABEL new").unwrap();
    server.client().retry_job(api::RetryJobRequest { job_id: 1 }).await.unwrap();
    assert_eq!(server.rows(1, "").await.unwrap(), [["3", "old"]]);
    assert_contains(&project.run("lenswork job log 1 --data .lenswork").unwrap(), "it has used the variable `LABEL`");
}
