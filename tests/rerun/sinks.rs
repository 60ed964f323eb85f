//! What sinks get when a job is run again.

use super::*;

#[test]
fn repeating_a_shared_job_gives_a_file_nothing_twice() {
    let site = Site::new("a b");
    let line = format!("sheaf bulk {} {} --sink all.jsonl", site.server.base, PLACES[1]);
    for _ in 0..2 {
        site.dir.run(&line).exits(0);
        assert_eq!(site.dir.json_lines("all.jsonl").len(), 2);
    }
}

#[test]
fn a_deleted_database_is_filled_again_and_one_left_out_catches_up() {
    let site = Site::new("a b");
    let rows = || {
        let db = rusqlite::Connection::open(site.dir.path("all.db")).unwrap();
        db.query_row("SELECT count(*) FROM pages", [], |row| row.get::<_, i64>(0)).unwrap()
    };
    site.rerun("bulk --sink all.db");
    site.set("/c", "first");
    site.rerun("bulk");
    site.rerun("bulk --sink all.db");
    assert_eq!(rows(), 3);
    std::fs::remove_file(site.dir.path("all.db")).unwrap();
    site.rerun("bulk --sink all.db");
    assert_eq!(rows(), 3);
}

#[test]
fn a_shared_job_fills_a_deleted_database_again() {
    let site = Site::new("a b");
    let line =
        format!("sheaf bulk {} {} --track-changes --sink all.db", site.server.base, PLACES[1]);
    for _ in 0..2 {
        site.dir.run(&line).exits(0);
        let db = rusqlite::Connection::open(site.dir.path("all.db")).unwrap();
        assert_eq!(db.query_row("SELECT count(*) FROM pages", [], |row| row.get(0)), Ok(2));
        drop(db);
        std::fs::remove_file(site.dir.path("all.db")).unwrap();
    }
}
