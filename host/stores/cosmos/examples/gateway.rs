//! The tests' loopback Cosmos DB, for tests of the binary. It prints its URL, and serves until its input ends.

#[allow(dead_code)]
#[path = "../tests/cosmos/gateway.rs"]
mod gateway;
#[path = "../tests/cosmos/service.rs"]
mod service;

#[tokio::main]
async fn main() {
    println!("{}", gateway::Gateway::start("Strong").await.url);
    std::io::stdin().lines().for_each(drop);
}
