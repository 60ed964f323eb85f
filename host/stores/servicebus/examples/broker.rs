//! The tests' RabbitMQ, for tests of the binary. It prints the URL of each queue that is named, and serves
//! until its input ends.

#[allow(dead_code)]
#[path = "../tests/bus/rabbitmq.rs"]
mod rabbitmq;

fn main() {
    let queues: Vec<String> = std::env::args().skip(1).collect();
    let rabbit = rabbitmq::RabbitMq::start(&Vec::from_iter(queues.iter().map(String::as_str)));
    queues.iter().for_each(|queue| println!("{}", rabbit.url(queue)));
    std::io::stdin().lines().for_each(drop);
}
