//! The job store: each call is one step of `job.lua`, or one command.

use std::collections::BTreeMap;

use async_trait::async_trait;
use redis::{FromRedisValue, ScriptInvocation, ToRedisArgs};
use sitesheaf_engine::Fatal;
use sitesheaf_engine::shared::{Definition, Entry, Holder, JobStore, Lease, Record, Status};

use crate::{Redis, fatal, millis};

/// In the order in which `job.lua` takes them.
const PARTS: [&str; 11] = [
    "meta", "marks", "seen", "queue", "leases", "ranks", "held", "holders", "saved", "failed",
    "values",
];
const JOBS: &str = "sheaf:jobs";
/// A script holds up the server, so long ones are split.
const AT_ONCE: usize = 1_000;

fn key(job: &str, part: &str) -> String {
    format!("sheaf:job:{job}:{part}")
}

impl Redis {
    fn step(&self, job: &str, step: &str, arguments: impl ToRedisArgs) -> ScriptInvocation<'_> {
        let mut call = self.job_script.key(&PARTS.map(|part| key(job, part))[..]);
        call.key(JOBS).arg(step).arg(arguments);
        call
    }

    async fn take<T: FromRedisValue>(&self, call: ScriptInvocation<'_>) -> Result<T, Fatal> {
        call.invoke_async(&mut self.connection.clone())
            .await
            .map_err(|error| fatal(&self.shown, &error))
    }

    /// Reads each text that a step gives.
    async fn take_each<T>(
        &self,
        call: ScriptInvocation<'_>,
        read: impl Fn(&str) -> Option<T>,
    ) -> Result<Vec<T>, Fatal> {
        let texts: Option<Vec<String>> = self.take(call).await?;
        texts.iter().flatten().map(|text| read(text).ok_or_else(|| self.damaged())).collect()
    }
}

/// `N` numbers, and the text after them.
fn numbers<const N: usize>(text: &str) -> Option<([u64; N], &str)> {
    let (mut parts, mut numbers) = (text.splitn(N + 1, ' '), [0; N]);
    for number in &mut numbers {
        *number = parts.next()?.parse().ok()?;
    }
    Some((numbers, parts.next()?))
}

#[async_trait]
impl JobStore for Redis {
    async fn create(&self, job: &str, definition: &Definition) -> Result<Definition, Fatal> {
        let max_pages = definition.max_pages.map(|most| most.to_string()).unwrap_or_default();
        self.take::<()>(self.step(
            job,
            "create",
            (job, &definition.spec, max_pages, definition.by_levels),
        ))
        .await?;
        self.definition(job).await?.ok_or_else(|| Fatal::Other(format!("job {job} was deleted")))
    }

    async fn definition(&self, job: &str) -> Result<Option<Definition>, Fatal> {
        let mut command = redis::cmd("HMGET");
        let (spec, max_pages, by_levels): (Option<String>, Option<String>, Option<bool>) = self
            .ask(command.arg(key(job, "meta")).arg(&["spec", "max_pages", "by_levels"]))
            .await?;
        let (max_pages, by_levels) =
            (max_pages.and_then(|it| it.parse().ok()), by_levels == Some(true));
        Ok(spec.map(|spec| Definition { spec, max_pages, by_levels }))
    }

    async fn status(&self, job: &str) -> Result<Option<Status>, Fatal> {
        let row: Option<(_, _, _, String, _, _, _, _)> =
            self.take(self.step(job, "status", None::<u8>)).await?;
        Ok(row.map(
            |(created_ms, updated_ms, admitted, max_pages, leased, saved, failed, marks)| {
                let (name, max_pages) = (job.into(), max_pages.parse().ok());
                Status {
                    name,
                    created_ms,
                    updated_ms,
                    max_pages,
                    admitted,
                    leased,
                    saved,
                    failed,
                    marks,
                }
            },
        ))
    }

    async fn jobs(&self) -> Result<Vec<Status>, Fatal> {
        let mut all = Vec::new();
        for job in self.ask::<Vec<String>>(redis::cmd("SMEMBERS").arg(JOBS)).await? {
            all.extend(self.status(&job).await?);
        }
        Ok(all)
    }

    async fn mark(&self, job: &str, name: &str, value: Option<&str>) -> Result<(), Fatal> {
        self.take(self.step(job, "mark", (name, value))).await
    }

    async fn delete(&self, job: &str) -> Result<(), Fatal> {
        self.take(self.step(job, "delete", job)).await
    }

    async fn admit(&self, job: &str, entries: &[Entry]) -> Result<(), Fatal> {
        for entries in entries.chunks(AT_ONCE) {
            let rows: Vec<_> = entries.iter().map(|it| (&it.url, it.depth, it.rank)).collect();
            self.take::<()>(self.step(job, "admit", rows)).await?;
        }
        Ok(())
    }

    async fn seen(&self, job: &str, url: &str, claim: Option<u64>) -> Result<Option<u64>, Fatal> {
        self.take(self.step(job, "seen", (url, claim))).await
    }

    async fn lease(
        &self,
        job: &str,
        holder: Holder<'_>,
        count: usize,
    ) -> Result<Vec<Lease>, Fatal> {
        let read = |text: &str| {
            let ([index, lapses, depth], url) = numbers(text)?;
            Some(Lease { index, url: url.into(), depth: depth as u32, lapses: lapses as u32 })
        };
        self.take_each(self.step(job, "lease", (holder.worker, millis(holder.length), count)), read)
            .await
    }

    async fn renew(&self, job: &str, holder: Holder<'_>, indexes: &[u64]) -> Result<(), Fatal> {
        self.take(self.step(job, "renew", (holder.worker, millis(holder.length), indexes))).await
    }

    async fn release(&self, job: &str, worker: &str, indexes: &[u64]) -> Result<(), Fatal> {
        self.take(self.step(job, "renew", (worker, "", indexes))).await
    }

    async fn complete(&self, job: &str, records: &[Record]) -> Result<(), Fatal> {
        let mut call = self.step(job, "complete", None::<u8>);
        for Record { index, url, is_saved, body, at_ms } in records {
            call.arg((index, url, is_saved, format!("{index} {at_ms} {url}\n{body}")));
        }
        self.take(call).await
    }

    async fn records(
        &self,
        job: &str,
        is_saved: bool,
        skip: u64,
        count: usize,
        bytes: usize,
    ) -> Result<Vec<Record>, Fatal> {
        let read = |text: &str| {
            let ([index, at_ms], rest) = numbers(text)?;
            let (url, body) = rest.split_once('\n')?;
            Some(Record { index, url: url.into(), is_saved, body: body.into(), at_ms })
        };
        let [skip, count] = [skip, count as u64].map(|it| it.min(1 << 40));
        self.take_each(self.step(job, "records", (is_saved, skip, count, bytes)), read).await
    }

    /// Reads every unfinished URL for each call, which is quick when `count` is large.
    async fn unfinished(
        &self,
        job: &str,
        after: u64,
        count: usize,
    ) -> Result<Vec<(u64, String)>, Fatal> {
        let mut lowest = BTreeMap::new();
        // A URL moves from the queue to the leases, so in this order none is missed.
        for (scan, part) in [("ZSCAN", "queue"), ("HSCAN", "held")] {
            let mut cursor = 0;
            loop {
                let pairs: Vec<(String, String)>;
                (cursor, pairs) = self
                    .ask(redis::cmd(scan).arg((key(job, part), cursor, "COUNT", 10 * AT_ONCE)))
                    .await?;
                for (first, second) in pairs {
                    let found = match part {
                        "queue" => numbers(&first).map(|([index, _], url)| (index, url)),
                        _ => first.parse().ok().zip(numbers::<2>(&second).map(|(_, url)| url)),
                    };
                    let (index, url) = found.ok_or_else(|| self.damaged())?;
                    lowest.extend((index > after).then(|| (index, url.to_owned())));
                    if lowest.len() > count {
                        lowest.pop_last();
                    }
                }
                if cursor == 0_u64 {
                    break;
                }
            }
        }
        Ok(lowest.into_iter().collect())
    }

    async fn retry(&self, job: &str) -> Result<(), Fatal> {
        let failed = self.status(job).await?.map_or(0, |it| it.failed);
        for _ in (0..failed).step_by(AT_ONCE) {
            self.take::<()>(self.step(job, "retry", (AT_ONCE, Lease::DEPTH_UNKNOWN))).await?;
        }
        Ok(())
    }

    async fn workers(&self, job: &str) -> Result<Vec<(String, u64)>, Fatal> {
        let mut counts = BTreeMap::new();
        for worker in
            self.take_each(self.step(job, "workers", None::<u8>), |it| Some(it.to_owned())).await?
        {
            *counts.entry(worker).or_default() += 1;
        }
        Ok(counts.into_iter().collect())
    }

    async fn hold(&self, job: &str, holder: Holder<'_>) -> Result<bool, Fatal> {
        self.take(self.step(job, "hold", (holder.worker, millis(holder.length)))).await
    }

    async fn get(&self, job: &str, name: &str) -> Result<Option<String>, Fatal> {
        self.ask(redis::cmd("HGET").arg((key(job, "values"), name))).await
    }

    async fn put(&self, job: &str, name: &str, value: Option<&str>) -> Result<(), Fatal> {
        match (job, value) {
            ("", Some(value)) => {
                self.ask(redis::cmd("HSET").arg((key(job, "values"), name, value))).await
            }
            ("", None) => self.ask(redis::cmd("HDEL").arg((key(job, "values"), name))).await,
            _ => self.take(self.step(job, "put", (name, value))).await,
        }
    }
}
