//! What a wrong address says.

use sitesheaf_servicebus::ServiceBus;
use tokio::net::{TcpListener, TcpSocket};

use crate::azure::{Azure, KEY};
use crate::inner::Inner;

pub async fn assert_refused(url: &str, cause: &str) {
    let Err(error) = ServiceBus::connect(url, Inner::empty().await.store).await else {
        panic!("connected to {url}")
    };
    let line = error.to_string();
    assert!(line.contains(cause) && !line.contains('\n'), "{line}");
    assert!(!line.contains("SECRET") && !line.contains(KEY), "{line}");
}

#[tokio::test]
async fn a_wrong_key_queue_or_protocol_is_named() {
    let azure = Azure::start().await;
    assert_refused(&azure.url.replace(KEY, "SECRET"), "the login was refused").await;
    assert_refused(&azure.url.replace("=pages", "=missing"), "does not exist").await;
    let with_tls = azure.url.replace("UseDevelopmentEmulator=true", "");
    assert_refused(&with_tls, "cannot use the queue pages at 127.0.0.1").await;
}

#[tokio::test]
async fn a_closed_or_silent_port_is_named() {
    let closed = TcpSocket::new_v4().unwrap();
    closed.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let silent = TcpListener::bind("127.0.0.1:0").await.unwrap();
    for (place, cause) in [(closed.local_addr(), "refused"), (silent.local_addr(), "no answer")] {
        assert_refused(&format!("servicebus://rule:SECRET@{}/q", place.unwrap()), cause).await;
    }
}
