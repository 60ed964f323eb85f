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

#[test]
fn sinks_go_along_with_their_folder() {
    let site = Site::new("a b");
    let (dir, sinks) = (&site.dir, "--sink old/out/in.jsonl --sink old/by.jsonl --sink far.jsonl");
    dir.run(&format!("sheaf bulk {} --out old/out --track-changes {sinks}", site.server.base))
        .exits(0);
    for (lines, copy, to) in [(3, "mv old new", "new"), (4, "cp -R new copy", "copy")] {
        dir.run(copy).exits(0);
        site.set("/a", to);
        dir.run(&format!("sheaf bulk --out {to}/out --track-changes")).exits(0);
        for sink in [&format!("{to}/out/in.jsonl"), &format!("{to}/by.jsonl"), "far.jsonl"] {
            assert_eq!(dir.json_lines(sink).len(), lines, "{sink}");
        }
    }
    dir.write("other/by.jsonl", "{}\n");
    dir.run("cp -R copy/out other").exits(0);
    site.set("/a", "other");
    dir.run("sheaf bulk --out other/out --track-changes").exits(0);
    assert_eq!(dir.read("other/by.jsonl"), "{}\n");
    assert!(!dir.path("old").exists());
    assert_eq!(dir.json_lines("new/by.jsonl").len(), 3);
}
