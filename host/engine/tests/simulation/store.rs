//! SQLite in memory and a sink, both of which take time and can fail.

use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use rusqlite::types::Value as Cell;
use rusqlite::{Connection, Row, params_from_iter};
use serde_json::Value;
use sitesheaf_engine::seam::Sink;
use sitesheaf_engine::shared::Sqlite;
use sitesheaf_engine::{Fatal, Outcome, lock};

use crate::world::World;

/// The longest that a statement takes to reach the store, and its answer to come back.
pub const ONE_WAY_MS: u64 = 2;
/// The text of every failure that the simulation causes.
pub const PLANNED: &str = "a planned failure";

pub struct Database {
    world: Arc<World>,
    connection: Mutex<Connection>,
}

impl Database {
    pub fn new(world: Arc<World>) -> Self {
        let connection = Connection::open_in_memory().unwrap();
        connection.set_prepared_statement_cache_capacity(64);
        connection.pragma_update(None, "temp_store", "memory").unwrap();
        Self { world, connection: Mutex::new(connection) }
    }

    fn execute(&self, sql: &str, parameters: Vec<Value>) -> rusqlite::Result<Vec<Vec<Value>>> {
        let connection = lock(&self.connection);
        let mut statement = connection.prepare_cached(sql)?;
        let width = statement.column_count();
        let cells = parameters.into_iter().map(|value| match value {
            Value::String(text) => Cell::Text(text),
            other => other.as_i64().into(),
        });
        let value = |cell| match cell {
            Cell::Text(text) => text.into(),
            Cell::Integer(number) => number.into(),
            _ => Value::Null,
        };
        let read = |row: &Row| (0..width).map(|nth| row.get(nth).map(value)).collect();
        statement.query_map(params_from_iter(cells), read)?.collect()
    }
}

#[async_trait]
impl Sqlite for Database {
    async fn run(&self, sql: &str, parameters: Vec<Value>) -> Result<Vec<Vec<Value>>, Fatal> {
        self.world.linger(0..=ONE_WAY_MS).await;
        // No worker can keep a pause that the store has lost.
        let is_pause = sql.contains("SET paused");
        let fault = lock(&self.world.faults).store.take_if(|_| !is_pause);
        if fault == Some(false) {
            return Err(Fatal::Away(PLANNED.into()));
        }
        let rows = self.execute(sql, parameters).map_err(|it| Fatal::Other(it.to_string()))?;
        self.world.linger(0..=ONE_WAY_MS).await;
        if fault.is_some() { Err(Fatal::Away(PLANNED.into())) } else { Ok(rows) }
    }
}

#[async_trait]
impl Sink for World {
    async fn write(&self, outcomes: Arc<[Outcome]>) -> Result<(), Fatal> {
        self.linger(0..=10).await;
        let fails = std::mem::take(&mut lock(&self.faults).sink);
        let count = if fails { outcomes.len() / 2 } else { outcomes.len() };
        for Outcome { task, result, .. } in &outcomes[..count] {
            let mut history = self.history();
            history.written.push(task.url.to_string());
            if let Ok(saved) = result {
                history.sink.insert(task.url.to_string(), saved.page.content.clone());
            }
        }
        self.linger(0..=2).await;
        if fails { Err(Fatal::Full(PLANNED.into())) } else { Ok(()) }
    }
}
