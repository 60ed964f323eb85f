//! The job store and the pacer on SQLite, for every host that has one. Each step is one statement.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{Definition, Entry, Holder, JobStore, Lease, Record, Status, later_format, millis};
use crate::Fatal;
use crate::seam::{Clock, Movable, Pacer, Sharable};

/// Blank lines part the statements. They run again unless the last one's table is there, so an addition needs
/// a new name for that. Any other change needs a new format and a migration.
const TABLES: &str = include_str!("tables.sql");
const FORMAT: u64 = 1;

const STATUS: &str = "
    SELECT job, created, updated, max_pages, admitted, saved, failed, marks,
        (SELECT count(*) FROM sheaf_queue WHERE job = sheaf_jobs.job AND until >= 0)
    FROM sheaf_jobs";
const LEASE_AGAIN: &str = "
    UPDATE sheaf_queue SET lapses = lapses + (worker IS NOT NULL), worker = ?2, until = ?3 + ?4
    WHERE job = ?1 AND number IN (
        SELECT number FROM sheaf_queue INDEXED BY sheaf_queue_order WHERE job = ?1 AND until <= ?3 LIMIT ?5)
    RETURNING rank, number, url, depth, lapses";
const LEASE_ANEW: &str = "
    UPDATE sheaf_queue SET worker = ?2, until = ?3 + ?4
    WHERE job = ?1 AND number IN (
        SELECT number FROM sheaf_queue INDEXED BY sheaf_queue_order
        WHERE job = ?1 AND until IS NULL AND rank <= coalesce((
            SELECT min(rank) FROM (
                SELECT min(rank) AS rank FROM sheaf_queue INDEXED BY sheaf_queue_order WHERE job = ?1 AND until IS NULL
                UNION ALL SELECT min(rank) FROM sheaf_queue INDEXED BY sheaf_queue_order WHERE job = ?1 AND until >= 0)
            WHERE (SELECT by_levels FROM sheaf_jobs WHERE job = ?1)), 9223372036854775807)
        ORDER BY rank, number
        LIMIT max(0, min(?5, coalesce(
            (SELECT max_pages - saved FROM sheaf_jobs WHERE job = ?1)
            - (SELECT count(*) FROM sheaf_queue WHERE job = ?1 AND until >= 0), ?5))))
    RETURNING rank, number, url, depth, lapses";
const RECORDS: &str = "
    SELECT number, url, body, at FROM sheaf_records WHERE job = ?1 AND is_saved = ?2 AND place IN (
        SELECT place FROM (
            SELECT place, sum(bytes) OVER (ORDER BY place) - bytes AS before FROM sheaf_records
            WHERE job = ?1 AND is_saved = ?2 AND place > ?3 AND place <= ?3 + ?4)
        WHERE before < ?5)
    ORDER BY place";
const CLAIM: &str = "
    INSERT INTO sheaf_paces VALUES (?1, ?2, 0)
    ON CONFLICT DO UPDATE SET turn = ?2 WHERE max(turn + ?3, paused) <= ?2 RETURNING 0";
const WAIT: &str =
    "SELECT max(iif(?3, turn + ?3, 0), paused, ?2) - ?2 FROM sheaf_paces WHERE host = ?1";

/// A connection. Parameters and cells are nulls, integers and strings.
#[cfg_attr(not(target_family = "wasm"), async_trait)]
#[cfg_attr(target_family = "wasm", async_trait(?Send))]
pub trait Sqlite: Movable + Sharable {
    /// Runs one statement in a transaction of its own, and gives its rows.
    async fn run(&self, sql: &str, parameters: Vec<Value>) -> Result<Vec<Vec<Value>>, Fatal>;
}

pub struct SqlStore<T> {
    db: T,
    clock: Arc<dyn Clock>,
}

impl<T: Sqlite> SqlStore<T> {
    /// Makes the tables if they are missing.
    pub async fn open(db: T, clock: Arc<dyn Clock>) -> Result<Self, Fatal> {
        let store = Self { db, clock };
        // The edge opens its store for each request, so the usual case takes one query.
        let ready = "SELECT version, (SELECT count(*) FROM sheaf_ready_2) FROM sheaf_format";
        if let Ok(Some((FORMAT, _))) = store.one::<(u64, u64)>(ready, json!([])).await {
            return Ok(store);
        }
        if let Ok(Some((later,))) = store.one("SELECT version FROM sheaf_format", json!([])).await
            && later != FORMAT
        {
            return Err(later_format(later, FORMAT));
        }
        for statement in TABLES.split("\n\n") {
            store.execute(statement, json!([])).await?;
        }
        Ok(store)
    }

    fn now(&self) -> u64 {
        millis(self.clock.now())
    }

    async fn all<R: DeserializeOwned>(
        &self,
        sql: &str,
        parameters: Value,
    ) -> Result<Vec<R>, Fatal> {
        let parameters = if let Value::Array(values) = parameters { values } else { Vec::new() };
        let rows = self.db.run(sql, parameters).await?.into_iter();
        rows.map(|row| serde_json::from_value(row.into()).map_err(damaged)).collect()
    }

    async fn one<R: DeserializeOwned>(
        &self,
        sql: &str,
        parameters: Value,
    ) -> Result<Option<R>, Fatal> {
        Ok(self.all(sql, parameters).await?.pop())
    }

    async fn execute(&self, sql: &str, parameters: Value) -> Result<(), Fatal> {
        self.all::<Value>(sql, parameters).await.map(drop)
    }

    async fn statuses(&self, sql: &str, parameters: Value) -> Result<Vec<Status>, Fatal> {
        let read =
            |(name, created_ms, updated_ms, max_pages, admitted, saved, failed, marks, leased)| {
                let marks: String = marks;
                let marks = serde_json::from_str(&marks).map_err(damaged)?;
                Ok(Status {
                    name,
                    created_ms,
                    updated_ms,
                    max_pages,
                    admitted,
                    leased,
                    saved,
                    failed,
                    marks,
                })
            };
        self.all(sql, parameters).await?.into_iter().map(read).collect()
    }
}

fn damaged(error: serde_json::Error) -> Fatal {
    Fatal::Other(format!("the job store is damaged: {error}"))
}

#[cfg_attr(not(target_family = "wasm"), async_trait)]
#[cfg_attr(target_family = "wasm", async_trait(?Send))]
impl<T: Sqlite> JobStore for SqlStore<T> {
    async fn create(&self, job: &str, definition: &Definition) -> Result<Definition, Fatal> {
        let Definition { spec, max_pages, by_levels } = definition;
        let row = json!([
            job,
            spec,
            max_pages.map(|it| it.min(1 << 62)),
            u8::from(*by_levels),
            self.now()
        ]);
        self.execute("INSERT INTO sheaf_create VALUES (?, ?, ?, ?, ?)", row).await?;
        self.definition(job).await?.ok_or_else(|| Fatal::Other(format!("job {job} was deleted")))
    }

    async fn definition(&self, job: &str) -> Result<Option<Definition>, Fatal> {
        let sql = "SELECT spec, max_pages, by_levels FROM sheaf_jobs JOIN sheaf_specs USING (job) WHERE job = ?";
        let row = self.one::<(_, _, u8)>(sql, json!([job])).await?;
        Ok(row.map(|(spec, max_pages, by_levels)| Definition {
            spec,
            max_pages,
            by_levels: by_levels > 0,
        }))
    }

    async fn status(&self, job: &str) -> Result<Option<Status>, Fatal> {
        Ok(self.statuses(&format!("{STATUS} WHERE job = ?"), json!([job])).await?.pop())
    }

    async fn jobs(&self) -> Result<Vec<Status>, Fatal> {
        self.statuses(STATUS, json!([])).await
    }

    async fn mark(&self, job: &str, name: &str, value: Option<&str>) -> Result<(), Fatal> {
        let sql = "UPDATE sheaf_jobs SET marks = json_patch(marks, ?), updated = ? WHERE job = ?";
        self.execute(sql, json!([json!({ name: value }).to_string(), self.now(), job])).await
    }

    async fn delete(&self, job: &str) -> Result<(), Fatal> {
        self.execute("DELETE FROM sheaf_jobs WHERE job = ?", json!([job])).await
    }

    async fn admit(&self, job: &str, entries: &[Entry]) -> Result<(), Fatal> {
        let sql = "INSERT INTO sheaf_admit SELECT ?, value ->> 'url', value ->> 'depth', value ->> 'rank' FROM json_each(?)";
        self.execute(sql, json!([job, json!(entries).to_string()])).await
    }

    async fn seen(&self, job: &str, url: &str, claim: Option<u64>) -> Result<Option<u64>, Fatal> {
        if claim.is_some() {
            let sql = "INSERT OR IGNORE INTO sheaf_seen SELECT job, ?2, ?3 FROM sheaf_jobs WHERE job = ?1";
            self.execute(sql, json!([job, url, claim])).await?;
        }
        let row =
            self.one("SELECT number FROM sheaf_seen WHERE job = ? AND url = ?", json!([job, url]));
        Ok(row.await?.map(|(index,)| index))
    }

    async fn lease(
        &self,
        job: &str,
        holder: Holder<'_>,
        count: usize,
    ) -> Result<Vec<Lease>, Fatal> {
        let (mut leases, now) = (Vec::new(), self.now());
        for sql in [LEASE_AGAIN, LEASE_ANEW] {
            let terms =
                json!([job, holder.worker, now, millis(holder.length), count - leases.len()]);
            let mut rows: Vec<(i64, u64, String, u32, u32)> = self.all(sql, terms).await?;
            rows.sort();
            leases.extend(rows.into_iter().map(|(_, index, url, depth, lapses)| Lease {
                index,
                url,
                depth,
                lapses,
            }));
        }
        Ok(leases)
    }

    async fn renew(&self, job: &str, holder: Holder<'_>, indexes: &[u64]) -> Result<(), Fatal> {
        let sql = "UPDATE sheaf_queue SET until = ? WHERE job = ? AND worker = ? AND number IN (SELECT value FROM json_each(?))";
        let until = self.now() + millis(holder.length);
        self.execute(sql, json!([until, job, holder.worker, json!(indexes).to_string()])).await
    }

    async fn release(&self, job: &str, worker: &str, indexes: &[u64]) -> Result<(), Fatal> {
        let sql = "UPDATE sheaf_queue SET until = 0, worker = NULL
            WHERE job = ? AND worker = ? AND number IN (SELECT value FROM json_each(?))";
        self.execute(sql, json!([job, worker, json!(indexes).to_string()])).await
    }

    async fn complete(&self, job: &str, records: &[Record]) -> Result<(), Fatal> {
        for records in records.chunks(64) {
            let rows = vec!["(?, ?, ?, ?, ?, ?, ?)"; records.len()].join(",");
            let cells = records.iter().flat_map(|Record { index, url, is_saved, body, at_ms }| {
                [
                    json!(job),
                    json!(index),
                    json!(url),
                    json!(u8::from(*is_saved)),
                    json!(at_ms),
                    json!(body.len()),
                    json!(body),
                ]
            });
            self.execute(&format!("INSERT INTO sheaf_complete VALUES {rows}"), cells.collect())
                .await?;
        }
        Ok(())
    }

    async fn records(
        &self,
        job: &str,
        is_saved: bool,
        skip: u64,
        count: usize,
        bytes: usize,
    ) -> Result<Vec<Record>, Fatal> {
        let [skip, count, bytes] = [skip, count as u64, bytes as u64].map(|it| it.min(1 << 60));
        let rows = self.all(RECORDS, json!([job, u8::from(is_saved), skip, count, bytes])).await?;
        Ok(rows
            .into_iter()
            .map(|(index, url, body, at_ms)| Record { index, url, is_saved, body, at_ms })
            .collect())
    }

    async fn unfinished(
        &self,
        job: &str,
        after: u64,
        count: usize,
    ) -> Result<Vec<(u64, String)>, Fatal> {
        let sql = "SELECT number, url FROM sheaf_queue WHERE job = ? AND number > ? ORDER BY number LIMIT ?";
        self.all(sql, json!([job, after, count])).await
    }

    async fn retry(&self, job: &str) -> Result<(), Fatal> {
        let row = json!([job, Lease::DEPTH_UNKNOWN]);
        self.execute("INSERT INTO sheaf_retry VALUES (?, ?)", row).await
    }

    async fn workers(&self, job: &str) -> Result<Vec<(String, u64)>, Fatal> {
        let sql =
            "SELECT worker, count(*) FROM sheaf_queue WHERE job = ? AND until > ? GROUP BY worker";
        self.all(sql, json!([job, self.now()])).await
    }

    async fn hold(&self, job: &str, holder: Holder<'_>) -> Result<bool, Fatal> {
        let sql = "UPDATE sheaf_jobs SET lister = ?2, lister_until = ?3 + ?4
            WHERE job = ?1 AND (lister IS ?2 OR lister_until <= ?3) RETURNING 0";
        let held =
            self.one::<Value>(sql, json!([job, holder.worker, self.now(), millis(holder.length)]));
        Ok(held.await?.is_some())
    }

    async fn get(&self, job: &str, key: &str) -> Result<Option<String>, Fatal> {
        let row =
            self.one("SELECT value FROM sheaf_values WHERE job = ? AND key = ?", json!([job, key]));
        Ok(row.await?.map(|(value,)| value))
    }

    async fn put(&self, job: &str, key: &str, value: Option<&str>) -> Result<(), Fatal> {
        let sql = match value {
            Some(_) => {
                "REPLACE INTO sheaf_values SELECT ?1, ?2, ?3 WHERE ?1 = '' OR EXISTS (SELECT 1 FROM sheaf_jobs WHERE job = ?1)"
            }
            None => "DELETE FROM sheaf_values WHERE job = ?1 AND key = ?2 AND ?3 IS NULL",
        };
        self.execute(sql, json!([job, key, value])).await
    }
}

/// While the database is failing, no turn is granted.
#[cfg_attr(not(target_family = "wasm"), async_trait)]
#[cfg_attr(target_family = "wasm", async_trait(?Send))]
impl<T: Sqlite> Pacer for SqlStore<T> {
    async fn claim(&self, host: &str, gap: Duration) -> Duration {
        let terms = json!([host, self.now(), millis(gap)]);
        // Without a gap there is no turn to record, and reading is much the cheaper.
        if !gap.is_zero() && matches!(self.one::<Value>(CLAIM, terms.clone()).await, Ok(Some(_))) {
            return Duration::ZERO;
        }
        let wait =
            self.one::<(u64,)>(WAIT, terms).await.map_or(250, |row| row.unwrap_or_default().0);
        Duration::from_millis(wait.max(u64::from(!gap.is_zero())))
    }

    async fn pause(&self, host: &str, length: Duration) {
        let sql = "INSERT INTO sheaf_paces VALUES (?1, 0, ?2) ON CONFLICT DO UPDATE SET paused = max(paused, ?2)";
        // The request that met the refusal backs off in any case.
        let _ = self.execute(sql, json!([host, self.now() + millis(length)])).await;
    }
}
