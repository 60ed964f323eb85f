//! The back end against a loopback server, which throttles some of every test's requests.

mod gateway;
mod service;

use std::time::{Duration, Instant, UNIX_EPOCH};

use serde_json::json;
use serde_json::value::RawValue;
use sitesheaf_cosmos::{Account, Cosmos};
use sitesheaf_documents::checks;
use sitesheaf_engine::Fatal;
use sitesheaf_engine::seam::Pacer;
use sitesheaf_engine::shared::{Definition, JobStore, PageSink, SinkPage, conformance};

use self::gateway::{Fault, Gateway};

async fn with_a_job() -> Result<(Gateway, Cosmos), Fatal> {
    let gateway = Gateway::start("Strong").await;
    let store = Cosmos::connect(&gateway.url).await?;
    store.create("job", &Definition::default()).await?;
    Ok((gateway, store))
}

#[tokio::test]
async fn it_conforms_and_refuses_a_later_format() -> Result<(), Fatal> {
    let gateway = Gateway::start("Strong").await;
    checks::conforms::<Account>(&gateway.url).await?;
    checks::later_format::<Account>(&gateway.url).await
}

#[tokio::test]
async fn a_crowd_of_workers_does_each_url_once() -> Result<(), Fatal> {
    checks::crowd::<Account>(&Gateway::start("Strong").await.url).await
}

#[tokio::test]
async fn a_worker_may_stop_before_any_request() -> Result<(), Fatal> {
    checks::interrupted::<Account>(&Gateway::start("Strong").await.url).await
}

#[tokio::test]
async fn large_texts_are_kept_whole_and_deleted_whole() -> Result<(), Fatal> {
    let gateway = Gateway::start("Strong").await;
    checks::large::<Account>(&gateway.url).await?;
    let partitions = &gateway.state().service.containers["db/sheaf_state"].partitions;
    assert!(partitions.iter().all(|(part, items)| items.is_empty() != (part == "store")));
    Ok(())
}

#[tokio::test]
async fn data_is_exact_and_has_a_copy_to_query_where_one_fits() -> Result<(), Fatal> {
    let (gateway, store) = with_a_job().await?;
    let sink: &dyn PageSink = &store;
    let quotes = json!("\"".repeat(sink.max_page_bytes() / 2 - 50)).to_string();
    let deep = format!("{}{}", "[".repeat(127), "]".repeat(127));
    for (text, has_copy) in [("[1.50]", true), ("1e999", false), (&quotes, false), (&deep, false)] {
        let data = RawValue::from_string(text.into()).ok();
        sink.put("job", &[SinkPage { url: "u".into(), data, ..SinkPage::default() }]).await?;
        assert!(sink.get("job", &["u".into()]).await?.remove(0).data.unwrap().get() == text);
        let partitions = &gateway.state().service.containers["db/pages"].partitions;
        let item = partitions.values().flat_map(|it| it.values()).next().unwrap();
        assert_eq!(item.get("data").is_some(), has_copy);
    }
    Ok(())
}

#[tokio::test]
async fn it_waits_as_long_as_a_throttling_reply_asks() -> Result<(), Fatal> {
    let (gateway, store) = with_a_job().await?;
    let faults = [Fault::Refuse(429, "x-ms-retry-after-ms", "700"), Fault::Refuse(449, "x", "")];
    gateway.state().faults.extend(faults.map(Some));
    let began = Instant::now();
    assert!(store.status("job").await?.is_some());
    assert!(began.elapsed() >= Duration::from_millis(700));
    Ok(())
}

#[tokio::test]
async fn a_container_that_is_still_being_made_is_not_an_absent_job() -> Result<(), Fatal> {
    let (gateway, store) = with_a_job().await?;
    gateway.state().faults.push_back(Some(Fault::Refuse(404, "x-ms-substatus", "1013")));
    assert!(store.status("job").await?.is_some());
    Ok(())
}

#[tokio::test]
async fn refusals_are_told_apart() -> Result<(), Fatal> {
    let (gateway, store) = with_a_job().await?;
    for (status, substatus, expected) in [
        (503, "0", "Away"),
        (408, "0", "Away"),
        (403, "3", "Away"),
        (403, "1014", "Full"),
        (403, "0", "answered 403: as the test wished\")"),
    ] {
        gateway
            .state()
            .faults
            .extend([Some(Fault::Refuse(status, "x-ms-substatus", substatus)); 2]);
        let error = format!("{:?}", store.status("job").await.unwrap_err());
        assert!(error.contains(expected), "{error}");
        assert!(!store.claim("host", Duration::ZERO).await.is_zero());
    }
    let error = store.mark("job", "huge", Some(&"x".repeat(2 << 20))).await.unwrap_err();
    assert!(error.to_string().ends_with("over 2 MB"), "{error}");
    Ok(())
}

#[tokio::test]
async fn a_step_whose_reply_was_lost_can_be_repeated() -> Result<(), Fatal> {
    let (gateway, store) = with_a_job().await?;
    // The head is read, the URL is looked up, and then comes the commit.
    gateway.state().faults.extend([None, None, Some(Fault::HangUp)]);
    assert!(matches!(store.admit_listed("job", &["u".into()]).await, Err(Fatal::Away(_))));
    assert_eq!(store.status("job").await?.unwrap().admitted, 1);
    store.admit_listed("job", &["u".into()]).await?;
    assert_eq!(store.unfinished("job", 0, 9).await?, [(1, "u".into())]);
    Ok(())
}

#[tokio::test]
async fn times_are_the_servers() -> Result<(), Fatal> {
    let (gateway, store) = with_a_job().await?;
    gateway.state().clock_ahead = Duration::from_secs(600);
    store.mark("job", "any", Some("")).await?;
    let updated = Duration::from_millis(store.status("job").await?.unwrap().updated_ms);
    assert!(updated > UNIX_EPOCH.elapsed().unwrap() + Duration::from_secs(300));
    Ok(())
}

#[tokio::test]
async fn a_weakly_consistent_account_holds_pages_and_no_jobs() -> Result<(), Fatal> {
    let gateway = Gateway::start("Session").await;
    let store = Cosmos::connect(&gateway.url).await?;
    let error = store.create("job", &Definition::default()).await.unwrap_err();
    assert!(error.to_string().ends_with("default consistency to Strong"), "{error}");
    conformance::sink(&store).await
}

#[tokio::test]
async fn a_wrong_key_container_or_address_is_one_line_with_no_secret() -> Result<(), Fatal> {
    let (gateway, _) = with_a_job().await?;
    gateway.state().service.containers.get_mut("db/sheaf_state").unwrap().definition = json!({});
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let served = gateway.url.split_once('@').unwrap().1;
    for (url, expected) in [
        (format!("cosmos://:c2VjcmV0@{served}"), "refused the key"),
        (gateway.url.clone(), "must have the partition key /part"),
        (format!("cosmos://:c2VjcmV0@{}?tls=false", silent.local_addr().unwrap()), "no answer"),
        (format!("cosmos://:c2VjcmV0@{}", served.replace("?tls=false", "")), "cannot reach"),
    ] {
        let line = Cosmos::connect(&url).await.err().expect("a refusal").to_string();
        assert!(
            line.contains(expected) && !line.contains("c2Vj") && !line.contains('\n'),
            "{line}"
        );
    }
    Ok(())
}
