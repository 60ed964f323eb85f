//! The frontier of a list in one process. As in an output folder, whatever has no result is waiting.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use sitesheaf_engine::seam::{Clock, Frontier, Owner, Room, Task};
use sitesheaf_engine::shared::Record;
use sitesheaf_engine::{Failure, Fatal, Outcome, address, lock};
use url::Url;

use crate::world::World;

pub struct List<'a> {
    world: &'a World,
    waiting: Mutex<Vec<Task>>,
}

impl<'a> List<'a> {
    pub fn resume(world: &'a World) -> Self {
        let done: HashSet<_> = world.history().records.iter().map(|it| it.index).collect();
        let open = (1..).zip(&world.plan.listed).filter(|(index, _)| !done.contains(index));
        let waiting = open.map(|(index, url)| Task::new(index, url.parse().unwrap())).collect();
        Self { world, waiting: Mutex::new(waiting) }
    }
}

#[async_trait]
impl Frontier for List<'_> {
    async fn lease(&self, room: Room) -> Result<Vec<Task>, Fatal> {
        self.world.linger(0..=2).await;
        let mut taken = HashMap::<String, usize>::new();
        let fits = |task: &mut Task| {
            let host = address::host(&task.url);
            let count = taken.entry(host.into()).or_default();
            *count += 1;
            *count <= room.for_host(host)
        };
        Ok(lock(&self.waiting).extract_if(.., fits).take(room.total()).collect())
    }

    async fn refusal(&self, _: &Task, _: &Url, _: bool) -> Result<Option<Failure>, Fatal> {
        Ok(None)
    }

    async fn owner(&self, _: &Task, hops: &[Url], _: bool) -> Result<Owner, Fatal> {
        let is_listed = |hop: &&Url| self.world.plan.listed.iter().any(|it| it == hop.as_str());
        Ok(hops.iter().rfind(is_listed).cloned().map_or(Owner::Task, Owner::Other))
    }

    async fn acknowledge(&self, outcomes: Arc<[Outcome]>) -> Result<(), Fatal> {
        self.world.linger(0..=2).await;
        let records = outcomes.iter().map(|Outcome { task, result, .. }| Record {
            index: task.index,
            url: task.url.to_string(),
            is_saved: result.is_ok(),
            body: result.as_ref().map_or_else(Failure::to_string, |it| it.page.content.clone()),
            at_ms: self.world.clock.now().as_millis() as u64,
        });
        self.world.history().records.extend(records);
        Ok(())
    }
}
