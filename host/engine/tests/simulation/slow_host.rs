//! One slow or paused host does not hold up the rest, and a host on its own still gets every slot.

use std::collections::BTreeSet;
use std::time::Duration;

use fastrand::Rng;

use crate::clock::{START, ms};
use crate::plan::{Mode, Plan};
use crate::web::{Host, Resource, Robots, Web, host_of};
use crate::world::History;

const ODD: &str = "odd.test";
const MODES: [Mode; 2] = [Mode::Local, Mode::Shared { workers: 3 }];
const QUICK: Host = Host { robots: Robots::Missing, latency_ms: 50..=150, opens: Duration::ZERO };
const SLOW: Host = Host { latency_ms: 20_000..=20_000, ..QUICK };
const PAUSED: Host = Host { opens: ms(300_000), ..QUICK };

/// A shuffled list, of hosts with this many pages each.
fn list(hosts: impl IntoIterator<Item = (String, Host, usize)>, mode: Mode) -> Plan {
    let mut web = Web::default();
    for (name, host, pages) in hosts {
        let page = |nth| (format!("http://{name}/p{nth}"), Resource::Page { links: Vec::new() });
        web.resources.extend((0..pages).map(page));
        web.hosts.insert(name, host);
    }
    let mut listed: Vec<_> = web.resources.keys().cloned().collect();
    Rng::with_seed(1).shuffle(&mut listed);
    Plan::calm(web, listed, mode)
}

fn many(count: usize, host: Host, pages: usize) -> Vec<(String, Host, usize)> {
    (0..count).map(|nth| (format!("h{nth}.test"), host.clone(), pages)).collect()
}

/// When the last page of the other hosts was done.
fn others_done(history: &History) -> Duration {
    let others = history.records.iter().filter(|it| host_of(&it.url) != ODD);
    ms(others.map(|it| it.at_ms).max().unwrap()) - START
}

fn assert_not_held_up(others: &[(String, Host, usize)], odd: Host) {
    let times = MODES.map(|mode| {
        let with_odd = others.iter().cloned().chain([(ODD.into(), odd.clone(), 400)]);
        let [without, with] = [list(others.to_vec(), mode), list(with_odd, mode)]
            .map(|plan| others_done(&crate::checked(&plan)));
        println!("{} hosts, {mode:?}: {without:.1?} alone, {with:.1?} beside it", others.len());
        (without, with)
    });
    for (without, with) in times {
        assert!(with < without.mul_f64(1.25) + ms(2_000), "{with:?} against {without:?}");
    }
}

#[test]
fn a_slow_host_does_not_hold_up_a_thousand_others() {
    assert_not_held_up(&many(1_000, QUICK, 8), SLOW);
}

#[test]
fn a_slow_host_does_not_hold_up_ten_others() {
    assert_not_held_up(&many(10, QUICK, 900), SLOW);
}

#[test]
fn a_slow_host_does_not_hold_up_others_that_wait_for_their_turns() {
    let paced = Host { robots: Robots::Rules { crawl_delay: ms(1_000) }, ..QUICK };
    assert_not_held_up(&many(10, paced, 40), SLOW);
}

#[test]
fn a_paused_host_does_not_hold_up_the_others() {
    assert_not_held_up(&many(10, QUICK, 200), PAUSED);
}

#[test]
fn a_host_on_its_own_has_every_slot_of_every_worker() {
    for (mode, workers) in MODES.into_iter().zip([1, 3]) {
        let plan = list(many(1, Host { latency_ms: 2_000..=3_000, ..QUICK }, 600), mode);
        let plan = Plan { head_start: ms(5_000), ..plan };
        let history = crate::checked(&plan);
        let full = history.requests.iter().filter(|it| it.in_flight == plan.settings.concurrency);
        assert_eq!(full.map(|it| it.life).collect::<BTreeSet<_>>().len(), workers);
        // Beside the pages' rounds come robots.txt, the wait for other workers, and a ragged end.
        let rounds = 4 + 600_usize.div_ceil(plan.settings.concurrency * workers) as u32;
        assert!(
            others_done(&history) < ms(2_600) * rounds,
            "{mode:?}: {:?}",
            others_done(&history)
        );
    }
}
