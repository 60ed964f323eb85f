//! The back ends of shared jobs, each held to the same promises.

use sitesheaf::TokioClock;
use sitesheaf::engine::shared::conformance;
use sitesheaf::stores::open_sqlite;

use crate::support::*;

#[tokio::test]
async fn sqlite_conforms() {
    let (dir, clock) = (Scratch::new(), TokioClock::default());
    let path = dir.path("jobs.sqlite");
    let (one, other) = (open_sqlite(&path).await.unwrap(), open_sqlite(&path).await.unwrap());
    conformance::job_store(&one, &clock).await.unwrap();
    conformance::unfinished(&one).await.unwrap();
    conformance::retried(&one).await.unwrap();
    conformance::pacer(&one, &other, &clock).await;
}

#[test]
fn secrets_that_cannot_be_read_are_a_fault_and_not_an_absence() {
    let (dir, site) = (Scratch::new(), Server::site(1, |request| Reply::page(&request.path)));
    let command = format!("sheaf bulk {} {} --resume --header", site.base, PLACES[1]);
    dir.run(&format!("{command} 'X-Token: old'")).exits(0);
    let db = rusqlite::Connection::open(dir.path("jobs.db")).unwrap();
    db.execute("UPDATE sheaf_values SET value = '?' WHERE key = 'secrets job listed'", []).unwrap();
    dir.run(&format!("sheaf export {} --out out", PLACES[1])).refuses(1, "damaged");
    dir.run(&format!("{command} 'X-Token: new'")).refuses(1, "damaged");
    // Had the new token been stored, the next try would take the renewal for done.
    let given = "SELECT value LIKE '%\"old\"%' FROM sheaf_values WHERE key = 'secrets job given'";
    assert_eq!(db.query_row(given, [], |row| row.get(0)), Ok(true));
}
