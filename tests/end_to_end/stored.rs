//! What an earlier build has stored opens whole. `tests/stored/make` has made the files.

use crate::support::*;

async fn opens_whole(format: &str, is_restored: bool) {
    let (project, stored) = (Project::new(&[]), repository().join("tests/stored"));
    let (look, files) = (stored.join("look").display().to_string(), stored.join(format).display().to_string());
    project.run(&format!("tar -xzf '{files}/project.tar.gz'")).unwrap();
    if is_restored {
        project.run(&format!("rm -r .lenswork && lenswork restore '{files}/backup.tar.zst'")).unwrap();
    }
    project.run(&format!("'{look}' | diff '{files}/seen.txt' - >&2")).unwrap();

    project.write("files/late.csv", "here\nnow\n");
    let (server, run) = (Server::start(&project).await, |line: &str| project.run(line).unwrap());
    let doubled =
        |rows: usize| Vec::from_iter((1..=rows).map(|n| [format!("a part with the number {n}"), "14".to_owned()]));
    assert_refused(server.rows(1, "").await, "RESULTS_ALREADY_RETRIEVED", "again");
    assert_eq!(run("lenswork job results 1 --again"), "id\tqty\nä\t2\nb\t4\nc\t6\n");
    for (id, rows) in [(2, 999), (3, 5000), (12, 5000)] {
        assert_eq!(server.rows(id, "").await.unwrap(), doubled(rows), "job {id}");
    }
    assert_eq!(server.rows(11, "").await.unwrap(), [["now"]]);
    assert_eq!(run("lenswork job start echo few.csv --request-id first --description 'read already'"), "1\n");

    run("lenswork review approve 5 --all");
    assert_eq!(server.rows(5, "").await.unwrap(), [["ä", "10"], ["c", "3"]]);
    run("lenswork job retry 4 --wait");
    assert_eq!(server.rows(4, "").await.unwrap().len(), 5000);
    let database = rusqlite::Connection::open(project.path("parts.db")).unwrap();
    assert_eq!(database.query_row("select count(*) from saved", [], |row| row.get(0)), Ok(5000));
    assert_eq!(run("lenswork variable get RUNS"), "1\n");
    assert_contains(&run("lenswork schedule list"), "paused");

    database.execute("insert into parts values ('d', 4)", []).unwrap();
    assert_eq!(server.start_query(options("news"), &[]).await.unwrap(), 14, "job 13 was deleted");
    assert_eq!(server.rows(14, "").await.unwrap(), [["d", "4"]]);
}

#[tokio::test]
async fn a_data_folder_of_format_1() {
    opens_whole("format-1", false).await;
}

#[tokio::test]
async fn a_backup_of_format_1() {
    opens_whole("format-1", true).await;
}
