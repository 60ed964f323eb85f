//! Redis, held to the promises of every back end.

use std::net::TcpListener;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, UNIX_EPOCH};

use sitesheaf_engine::seam::{BoxFuture, Clock};
use sitesheaf_engine::shared::conformance;
use sitesheaf_redis::Redis;

struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

struct Timer;

impl Clock for Timer {
    fn now(&self) -> Duration {
        UNIX_EPOCH.elapsed().unwrap()
    }

    fn sleep(&self, length: Duration) -> BoxFuture<'static, ()> {
        Box::pin(tokio::time::sleep(length))
    }
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn redis_conforms() {
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port().to_string();
    let flags = ["--bind", "127.0.0.1", "--port", &port, "--save", ""];
    let _server =
        Server(Command::new("redis-server").args(flags).stdout(Stdio::null()).spawn().unwrap());
    let url = format!("redis://127.0.0.1:{port}");
    for _ in 0..600 {
        if Redis::connect(&url).await.is_ok() {
            break;
        }
        Timer.sleep(Duration::from_millis(50)).await;
    }
    let (one, other) = (Redis::connect(&url).await.unwrap(), Redis::connect(&url).await.unwrap());
    conformance::job_store(&one, &Timer).await.unwrap();
    conformance::unfinished(&one).await.unwrap();
    conformance::retried(&one).await.unwrap();
    conformance::pacer(&one, &other, &Timer).await;
    conformance::sink(&one).await.unwrap();
}
