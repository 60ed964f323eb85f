//! The three ways to name a queue. No error repeats its input, which holds a key.

use percent_encoding::percent_decode_str;
use sitesheaf_engine::Fatal;
use url::Url;

const TLS_PORT: u16 = 5671;
const PLAIN_PORT: u16 = 5672;

pub struct Address {
    pub host: String,
    pub port: u16,
    pub queue: String,
    pub login: Option<(String, String)>,
    pub has_tls: bool,
    /// Only Service Bus lets locks expire, and has a management node that renews them.
    pub is_azure: bool,
}

impl Address {
    pub fn parse(text: &str) -> Result<Self, Fatal> {
        let text = text.trim();
        let is_url = text.split_once("://").is_some_and(|(scheme, _)| !scheme.contains('='));
        let address = if is_url { Self::from_url(text) } else { Self::from_settings(text) };
        address.map_err(|fault| Fatal::Usage(format!("the queue's address {fault}")))
    }

    fn from_url(text: &str) -> Result<Self, &'static str> {
        // Azure's keys are Base64, and people paste them with their slashes unescaped.
        let (scheme, rest) = text.split_once("://").unwrap_or_default();
        let (login, place) = rest.rsplit_once('@').map_or((None, rest), |(a, b)| (Some(a), b));
        let (has_tls, is_azure) = match &*scheme.to_ascii_lowercase() {
            "servicebus" => (true, true),
            "amqps" => (true, false),
            "amqp" => (false, false),
            _ => return Err("must start with servicebus://, amqp://, amqps:// or Endpoint="),
        };
        let (host, port, path) = split(&format!("amqp://{place}"), has_tls)?;
        let login = login.map(|it| it.split_once(':').unwrap_or((it, "")));
        let login = login.map(|(name, key)| (decoded(name), decoded(key)));
        if is_azure && login.as_ref().is_none_or(|(_, key)| key.is_empty()) {
            return Err("has no key: write servicebus://KEYNAME:KEY@HOST/QUEUE");
        }
        if path.is_empty() {
            return Err("names no queue: end it with /QUEUE");
        }
        Ok(Self { host, port, queue: path, login, has_tls, is_azure })
    }

    fn from_settings(text: &str) -> Result<Self, &'static str> {
        let get = |name: &str| {
            let mut pairs = text.split(';').filter_map(|it| it.split_once('='));
            let (_, value) = pairs.find(|(key, _)| key.trim().eq_ignore_ascii_case(name))?;
            Some(value.trim().to_owned()).filter(|it| !it.is_empty())
        };
        let endpoint = get("Endpoint").ok_or("is neither a URL nor a connection string")?;
        let has_tls =
            !get("UseDevelopmentEmulator").is_some_and(|it| it.eq_ignore_ascii_case("true"));
        let (host, port, _) = split(&endpoint, has_tls)?;
        let queue = get("EntityPath").ok_or("names no queue: add ;EntityPath=QUEUE")?;
        let login = get("SharedAccessKeyName").zip(get("SharedAccessKey"));
        let login = login.ok_or("needs SharedAccessKeyName and SharedAccessKey")?;
        Ok(Self { host, port, queue, login: Some(login), has_tls, is_azure: true })
    }

    /// For messages.
    pub fn shown(&self) -> String {
        format!("the queue {} at {}:{}", self.queue.escape_debug(), self.host, self.port)
    }
}

fn split(url: &str, has_tls: bool) -> Result<(String, u16, String), &'static str> {
    let fault = "has no valid host and port";
    let url = Url::parse(url).map_err(|_| fault)?;
    // A semicolon would be the start of settings, and so perhaps of a key.
    if url.as_str().contains(';') {
        return Err("mixes a URL with a connection string");
    }
    let host = url.host_str().filter(|it| !it.is_empty()).ok_or(fault)?;
    let port = url.port().unwrap_or(if has_tls { TLS_PORT } else { PLAIN_PORT });
    let path = decoded(url.path().strip_prefix('/').unwrap_or_default());
    Ok((host.trim_matches(['[', ']']).into(), port, path))
}

fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn azures_forms_name_the_same_queue() {
        for text in [
            "Endpoint=sb://ns.test/;SharedAccessKeyName=rule;SharedAccessKey=a/b+c=;EntityPath=q",
            "entitypath=q; sharedaccesskey=a/b+c=;SharedAccessKeyName=rule;Endpoint=sb://ns.test;",
            "servicebus://rule:a/b+c=@ns.test/q",
            "servicebus://rule:a%2Fb%2Bc%3D@ns.test:5671/q",
        ] {
            let it = Address::parse(text).unwrap();
            assert_eq!(it.shown(), "the queue q at ns.test:5671");
            assert_eq!(it.login, Some(("rule".into(), "a/b+c=".into())));
            assert!(it.has_tls && it.is_azure);
        }
    }

    #[test]
    fn a_plain_broker_needs_no_login() {
        let it = Address::parse("amqp://[::1]//queues/q").unwrap();
        assert_eq!((&*it.host, it.port, &*it.queue), ("::1", 5672, "/queues/q"));
        assert!(it.login.is_none() && !it.has_tls && !it.is_azure);
    }

    #[test]
    fn faults_are_named_without_the_key() {
        for (text, fault) in [
            ("SECRET", "neither"),
            ("redis://:SECRET@h/q", "must start"),
            ("servicebus://SECRET@h/q", "no key"),
            ("servicebus://rule:SECRET@h", "no queue"),
            ("servicebus://rule:SECRET/q", "host and port"),
            ("amqp://h/q;SharedAccessKey=SECRET", "mixes"),
            ("Endpoint=sb://h;SharedAccessKeyName=r;SharedAccessKey=SECRET", "EntityPath"),
            ("Endpoint=sb://h;SharedAccessSignature=SECRET;EntityPath=q", "SharedAccessKeyName"),
        ] {
            let Err(Fatal::Usage(line)) = Address::parse(text) else { panic!("{text} passed") };
            assert!(line.contains(fault) && !line.contains("SECRET"), "{line}");
        }
    }
}
