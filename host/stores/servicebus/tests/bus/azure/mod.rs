//! A loopback stand-in for Service Bus, written from its AMQP protocol guide.

mod peer;
mod queue;

use std::sync::{Arc, Mutex, MutexGuard};

use sitesheaf_engine::lock;
use tokio::net::TcpListener;

pub use self::queue::MAX_DELIVERIES;
use self::queue::Queue;

pub const KEY: &str = "c2Vj/cmV0+=";

pub struct Azure {
    pub url: String,
    queue: Arc<Mutex<Queue>>,
}

impl Azure {
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!(
            "Endpoint=sb://{};SharedAccessKeyName=rule;SharedAccessKey={KEY};EntityPath=pages;UseDevelopmentEmulator=true",
            listener.local_addr().unwrap()
        );
        let azure = Self { url, queue: Arc::default() };
        let queue = azure.queue.clone();
        tokio::spawn(async move {
            while let Ok((socket, _)) = listener.accept().await {
                tokio::spawn(peer::serve(socket, queue.clone()));
            }
        });
        azure
    }

    pub fn queue(&self) -> MutexGuard<'_, Queue> {
        lock(&self.queue)
    }
}
