//! The real engine on a simulated clock, network and store. `docs/testing.md` describes it.

mod clock;
mod executor;
mod list;
mod manners;
mod network;
mod parser;
mod plan;
mod results;
mod slow_host;
mod store;
mod web;
mod worker;
mod world;

use std::ops::Range;
use std::panic::catch_unwind;

use crate::executor::simulate;
use crate::plan::{Mishap, Mode, Plan};
use crate::world::History;

const SEEDS: &str = "SHEAF_SIM_SEEDS";
const USUAL_SEEDS: Range<u64> = 0..500;

fn checked(plan: &Plan) -> History {
    let history = simulate(plan);
    manners::check(plan, &history);
    results::check(plan, &history);
    history
}

/// One seed, as `17`, or a range, as `0..20000`.
fn seeds() -> Range<u64> {
    let Ok(text) = std::env::var(SEEDS) else { return USUAL_SEEDS };
    let number = |text: &str| text.parse().expect("a seed, or a range such as 0..20000");
    match text.split_once("..") {
        Some((first, end)) => number(first)..number(end),
        None => number(&text)..number(&text) + 1,
    }
}

#[test]
fn random_jobs_keep_every_promise() {
    let seeds = seeds();
    assert!(!seeds.is_empty(), "{SEEDS} names no seed");
    if seeds.end - seeds.start == 1 {
        let plan = Plan::random(seeds.start);
        println!("{plan:#?}\n{:#?}", simulate(&plan));
    }
    let fails = |seed: &u64| catch_unwind(|| checked(&Plan::random(*seed))).is_err();
    let failed: Vec<_> = seeds.filter(fails).take(5).collect();
    assert!(failed.is_empty(), "seeds {failed:?} failed; run one with {SEEDS}={}", failed[0]);
}

#[test]
fn a_seed_gives_the_same_history_each_time() {
    for seed in 0..30 {
        let plan = Plan::random(seed);
        assert!(simulate(&plan) == simulate(&plan), "seed {seed} gave two histories");
    }
}

/// Takes the first seed that gives a small job of this kind, and crashes it at each step in turn.
fn crash_at_every_step(is_of_kind: impl Fn(&Plan) -> bool) {
    let calm = (0..).map(|seed| Plan { mishaps: Vec::new(), ..Plan::random(seed) });
    let mut runs = calm.filter(is_of_kind).map(|plan| (checked(&plan), plan));
    let is_small = |history: &History| {
        let saved = history.records.iter().filter(|it| it.is_saved).count();
        history.steps < 400 && saved >= 5 && saved < history.records.len()
    };
    let (history, plan) = runs.find(|(history, _)| is_small(history)).unwrap();
    for step in 0..history.steps {
        let plan = Plan { mishaps: vec![(step, Mishap::Crash)], ..plan.clone() };
        let outages = catch_unwind(|| checked(&plan).outages.len()).ok();
        assert_eq!(outages, Some(1), "seed {}, with only a crash at step {step}", plan.seed);
    }
    println!("seed {}: {} crashes", plan.seed, history.steps);
}

#[test]
fn a_list_survives_a_crash_at_every_step() {
    crash_at_every_step(|plan| plan.mode == Mode::Local && plan.network_faults > 0);
}

#[test]
fn a_shared_list_survives_a_crash_at_every_step() {
    crash_at_every_step(|plan| plan.mode == Mode::Shared { workers: 2 } && plan.crawl.is_none());
}

#[test]
fn a_crawl_with_limits_survives_a_crash_at_every_step() {
    crash_at_every_step(|plan| {
        plan.crawl.as_ref().is_some_and(|it| it.max_pages.is_some() && it.max_depth.is_some())
    });
}
