//! Data stays data: on every way into a database, a text arrives as it was, or is refused.

use proptest::{
    prelude::Rng,
    test_runner::{RngAlgorithm, TestRng},
};

use crate::support::*;

on_each_database!(fields_arrive_unchanged, parameters_and_variables_arrive_unchanged, names_and_nested_sql_are_safe);

const PARTS: &[&str] = &[
    "'",
    "''",
    "\"",
    "`",
    "\\",
    "\\'",
    "--",
    "-- ",
    "/*",
    "*/",
    "/*!",
    "#",
    ";",
    "\n",
    "\r",
    "\t",
    " ",
    "$$",
    "$1",
    "?",
    "??",
    ":v",
    "::",
    "#v",
    "#n",
    "${v}",
    "#{1+1}",
    "#{",
    "}",
    "{fn x}",
    "<%=1%>",
    "<?=2?>",
    "<$=3$>",
    "<@=4@>",
    "<@",
    "@>",
    "%>",
    "%",
    "_",
    "NULL",
    "0",
    "-1",
    "007",
    "1e3",
    "x",
    "é",
    "\u{2019}",
    "\u{bf}'",
    "\u{1f600}",
    "\u{1a}",
    ")",
    "\\u0022",
    "'); delete from seen; --",
    "\"); out.print(\"",
];

fn hostile_texts(count: usize) -> Vec<String> {
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[5; 32]);
    let mut below = |limit: usize| random.next_u32() as usize % limit;
    let mixed = (0..count).map(|_| (0..2 + below(5)).map(|_| PARTS[below(PARTS.len())]).collect());
    mixed.chain(PARTS.iter().map(|part| (*part).to_owned())).collect()
}

/// A task for each way, which inserts the way's number, `n`, and what the way gives.
fn tasks(ways: &[&str], n: &str) -> String {
    let task = |(at, way): (usize, &&str)| {
        let sql = serde_json::to_string(&format!("insert into seen values ({at}, {n}, {way})")).unwrap();
        format!("      - target: {{connection: db, sql: {sql}}}\n")
    };
    ways.iter().enumerate().map(task).collect()
}

const SEEN: &str = "create table seen (way integer, n integer, v text)";

async fn verify(db: &Database, ways: &[&str], texts: &[String]) {
    let seen = db.cells("select v from seen order by way, n").await;
    assert_eq!(seen.len(), ways.len() * texts.len());
    for (row, (way, text)) in seen.iter().zip(ways.iter().flat_map(|way| texts.iter().map(move |text| (way, text)))) {
        assert_eq!(row[0].as_ref(), Some(text), "through {way}");
    }
}

async fn fields_arrive_unchanged(db: Database) {
    let ways = [
        ":v",
        "#v",
        "'#v'",
        "substr('<#v', 2)",
        "/* #v */ :v -- #v\n",
        "'<@= \"#v\" @>'",
        "<@ out.print(\"#v\".concat(\"\")); @>",
        "'<@= new StringBuilder(\"#v\").reverse().reverse() @>'",
        "'<@= (\"x\" + \"#v\").substring(1) @>'",
        "<@ /* #v */ // #v\n @> :v",
    ];
    db.execute(SEEN).await;
    let dsa = format!(
        "input: {{fields: [{{n: integer}}, v]}}\nsteps:\n  work:\n    from: input\n    procedure:\n{}
  kept: {{from: input, map: {{way: {}}}}}
  store: {{load: {{connection: db, table: seen}}}}",
        tasks(&ways, ":n"),
        ways.len()
    );
    let texts = hostile_texts(300);
    let lines = texts.iter().enumerate().map(|(n, v)| format!("{}\n", serde_json::json!({"n": n, "v": v})));
    let project = db.project(&[("dsas/send.yaml", &dsa), ("in.jsonl", &lines.collect::<String>())]);
    project.run("lenswork run dsas/send.yaml in.jsonl").unwrap();
    verify(&db, &[&ways[..], &["load"]].concat(), &texts).await;
}

async fn run_with(server: &Server, n: usize, text: &str) -> Option<String> {
    let params = [("n".to_owned(), n.to_string()), ("v".to_owned(), text.to_owned())].into();
    let options = api::JobOptions { params, event_data: Some(text.to_owned()), ..options("send") };
    server.ended(server.start_query(options, &[]).await.unwrap()).await.error.map(|error| error.message)
}

async fn parameters_and_variables_arrive_unchanged(db: Database) {
    let ways = [
        "${v}",
        "'${v}'",
        ":v",
        "#COPY",
        "'#COPY'",
        ":COPY",
        "#{Job.getParam('v')}",
        "'#{Job.eventData}'",
        "'#{StringUtil.substring('x${v}', 1)}'",
        "'#{JSONUtil.path(Job.getNodeOutput('echo'), '[0][0]')}'",
        "'<%= odiRef.getOption(\"v\") %>'",
        "'<?= \"<%= odiRef.getOption(\"v\") %>\" ?>'",
        "'<% out.print(\"<@= \\\"\" + odiRef.getOption(\"v\") + \"\\\" @>\"); %>'",
        "<$= \"#COPY\" $>",
        "'<@= \"${v}\" @>'",
        "<? r = odiRef.getJDBCConnection(\"DEST\").createStatement().executeQuery(\"select '${v}'\"); r.next(); ?> '<?= r.getString(1) ?>'",
        "/* ${v} #{Job.eventData} */ :v -- <%= odiRef.getOption(\"v\") %>\n",
    ];
    db.execute(SEEN).await;
    let dsa = format!(
        "params: {{n: {{type: integer}}, v: {{}}}}\nsteps:
  copy: {{variable: {{name: COPY, set: '${{v}}'}}}}
  echo: {{query: {{connection: db, sql: 'select ${{v}} as v'}}}}
  work:\n    procedure:\n{}",
        tasks(&ways, "${n}")
    );
    let (project, texts) = (db.project(&[("dsas/send.yaml", &dsa)]), hostile_texts(20));
    let server = Server::start(&project).await;
    for (n, text) in texts.iter().enumerate() {
        assert_eq!(run_with(&server, n, text).await, None, "{text:?}");
    }
    verify(&db, &ways, &texts).await;
}

async fn names_and_nested_sql_are_safe(db: Database) {
    let (quote, nested) = match db.kind {
        Kind::Sqlite => ('"', &[][..]),
        Kind::Mariadb => {
            ('`', &["select 1 /*! , ${v} */", "execute immediate 'select ${v}'", "prepare s from 'select ${v}'"][..])
        }
        _ => ('"', &["do $$ begin perform '${v}'; end $$", "do 'begin perform ${v}; end'"][..]),
    };
    let step = |name: &str, kind: &str, sql: &str| {
        let command = format!("{{connection: db, sql: {}}}", serde_json::to_string(sql).unwrap());
        let body = if kind == "query" { command } else { format!("[{{target: {command}}}]") };
        format!("  {name}: {{{kind}: {body}, on_error: continue}}\n")
    };
    let mut dsa = "params: {n: {}, v: {}}\nsteps:\n".to_owned();
    dsa +=
        &(step("quoted", "query", &format!("select 1 as {quote}a${{v}}z{quote}")) + "  quoted_name: {output: all}\n");
    dsa += &(step("joined", "query", "select 1 as a${v}") + "  joined_name: {output: all}\n");
    nested.iter().enumerate().for_each(|(at, sql)| dsa += &step(&format!("nested{at}"), "procedure", sql));
    db.execute(SEEN).await;
    let project = db.project(&[("dsas/send.yaml", &dsa)]);
    let server = Server::start(&project).await;
    for (id, text) in (1..).zip(PARTS.iter().filter(|text| db.kind != Kind::Mariadb || **text != "\u{1f600}")) {
        assert_eq!(run_with(&server, 0, text).await, None);
        let (job, is_word) = (server.job(id).await, text.chars().all(|c| c.is_alphanumeric() || c == '_'));
        let name = async |step| server.chunks(read(id, step)).await.unwrap()[0].schema[0].name.clone();
        assert_eq!(name("quoted_name").await, format!("a{text}z"));
        assert_eq!(job.steps[2].state() == api::StepState::Completed, is_word, "{text:?}");
        if is_word {
            assert_eq!(name("joined_name").await.to_lowercase(), format!("a{text}").to_lowercase());
        }
        let log = server.client().get_job_log(api::GetJobLogRequest { job_id: id }).await.unwrap().into_inner().entries;
        let refusals =
            log.iter().filter(|entry| entry.step.starts_with("nested") && entry.message.contains("cannot be written"));
        assert_eq!(refusals.count(), nested.len(), "{text:?}: {log:?}");
    }
}
