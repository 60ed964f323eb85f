//! A RabbitMQ 4 of the test's own, on loopback. Its quorum queues count deliveries and dead-letter.

use std::fs::{self, File};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use fe2o3_amqp::link::RecvError;
use fe2o3_amqp::types::messaging::Body;
use fe2o3_amqp::types::primitives::Value;
use fe2o3_amqp::{Connection, Receiver, Session};
use serde_json::json;
use tempfile::TempDir;
use tokio::task::JoinHandle;

pub struct RabbitMq {
    port: u16,
    /// The broker, and the port mapper that it would otherwise start as a daemon and leave running.
    children: Vec<Child>,
    folder: TempDir,
}

impl RabbitMq {
    /// Every queue's dead letters go to the queue `dead`.
    pub fn start(queues: &[&str]) -> Self {
        let listeners = [(); 3].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let [port, mapper, cluster] = listeners.map(|it| it.local_addr().unwrap().port());
        let mut rabbit = Self { port, children: Vec::new(), folder: TempDir::new().unwrap() };
        let home = rabbit.folder.path().to_owned();
        let arguments = json!({
            "x-queue-type": "quorum", "x-dead-letter-exchange": "", "x-dead-letter-routing-key": "dead"
        });
        let queue = |name| json!({"name": name, "vhost": "/", "durable": true, "auto_delete": false, "arguments": arguments});
        let definitions = json!({
            "vhosts": [{"name": "/"}],
            "users": [{"name": "sheaf", "password": "pass", "tags": []}],
            "permissions": [{"user": "sheaf", "vhost": "/", "configure": ".*", "write": ".*", "read": ".*"}],
            "queues": Vec::from_iter(queues.iter().chain(&["dead"]).map(queue)),
        });
        fs::write(home.join("queues.json"), definitions.to_string()).unwrap();
        let settings = format!(
            "listeners.tcp.1 = 127.0.0.1:{port}\nload_definitions = {}/queues.json\n",
            home.display()
        );
        fs::write(home.join("rabbitmq.conf"), settings).unwrap();
        fs::write(
            home.join("inetrc"),
            "{lookup, [file]}.\n{host, {127,0,0,1}, [\"localhost\"]}.\n",
        )
        .unwrap();

        let log = File::create(home.join("log")).unwrap();
        let mut spawn = |command: &mut Command| {
            command.env("ERL_EPMD_PORT", mapper.to_string()).env("ERL_EPMD_ADDRESS", "127.0.0.1");
            command.stdout(log.try_clone().unwrap()).stderr(log.try_clone().unwrap());
            rabbit.children.push(command.spawn().expect("RabbitMQ 4 and Erlang are on the PATH"));
        };
        spawn(&mut Command::new("epmd"));
        spawn(
            Command::new("rabbitmq-server")
                .env("HOME", &home)
                .env("ERL_INETRC", home.join("inetrc"))
                .env("RABBITMQ_CONFIG_FILE", home.join("rabbitmq.conf"))
                .env("RABBITMQ_ENABLED_PLUGINS_FILE", home.join("plugins"))
                .env("RABBITMQ_MNESIA_BASE", home.join("data"))
                .env("RABBITMQ_LOG_BASE", &home)
                .env("RABBITMQ_LOGS", "-")
                .env("RABBITMQ_NODENAME", "sheaf@localhost")
                .env("RABBITMQ_DIST_PORT", cluster.to_string())
                .env("ERL_FLAGS", "-kernel inet_dist_use_interface {127,0,0,1}")
                // The script then becomes the broker, so that killing the child ends it.
                .env("RUNNING_UNDER_SYSTEMD", "true"),
        );
        let start = Instant::now();
        while TcpStream::connect(("127.0.0.1", port)).is_err() {
            let is_starting = rabbit.children[1].try_wait().unwrap().is_none();
            let log = fs::read_to_string(home.join("log")).unwrap_or_default();
            assert!(is_starting && start.elapsed().as_secs() < 120, "no broker started:\n{log}");
            std::thread::sleep(Duration::from_millis(100));
        }
        rabbit
    }

    pub fn url(&self, queue: &str) -> String {
        url(self.port, queue)
    }

    /// Waits for the first, and counts them. The client library cannot decode the history that RabbitMQ
    /// adds to each, so they are not read.
    pub async fn dead_letters(&self) -> usize {
        let url = url(self.port, "dead");
        let mut connection = Connection::open("counter", &*url).await.unwrap();
        let mut session = Session::begin(&mut connection).await.unwrap();
        let mut dead = Receiver::attach(&mut session, "dead", "/queues/dead").await.unwrap();
        let (mut count, mut wait) = (0, Duration::from_secs(30));
        while let Ok(letter) = tokio::time::timeout(wait, dead.recv::<Body<Value>>()).await {
            assert!(matches!(letter, Ok(_) | Err(RecvError::MessageDecode(_))), "{letter:?}");
            (count, wait) = (count + 1, Duration::from_millis(300));
        }
        count
    }

    /// A URL for one connection, which aborting the task cuts as a worker's death would.
    pub async fn relay(&self, queue: &str) -> (String, JoinHandle<()>) {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let mut broker = tokio::net::TcpStream::connect(("127.0.0.1", self.port)).await.unwrap();
        let url = url(listener.local_addr().unwrap().port(), queue);
        let task = tokio::spawn(async move {
            let (mut worker, _) = listener.accept().await.unwrap();
            tokio::io::copy_bidirectional(&mut worker, &mut broker).await.unwrap();
        });
        (url, task)
    }
}

fn url(port: u16, queue: &str) -> String {
    format!("amqp://sheaf:pass@127.0.0.1:{port}//queues/{queue}")
}

impl Drop for RabbitMq {
    fn drop(&mut self) {
        for child in self.children.iter_mut().rev() {
            let _ = child.kill().and_then(|()| child.wait());
        }
    }
}
