//! Which addresses are private, and how URLs are grouped into origins and hosts.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use url::{Host, Position, Url};

/// The scheme, host and port of a URL that has no user name or password.
pub fn origin(url: &Url) -> &str {
    &url[..Position::BeforePath]
}

/// What shares one rate: the host name, with the port where the URL gives one.
pub fn host(url: &Url) -> &str {
    &url[Position::BeforeHost..Position::BeforePath]
}

/// A host without `www.`, since the two names are one site.
pub fn bare(host: &str) -> &str {
    host.trim_start_matches("www.")
}

/// Resolves a reference to an `http` or `https` URL with no fragment, user name or password.
pub fn join(base: &Url, reference: &str) -> Option<Url> {
    let mut url = base.join(reference).ok().filter(is_web)?;
    url.set_fragment(None);
    strip_login(&mut url);
    Some(url)
}

/// The fragment of a URL as a user wrote it, if an app in a browser would take that for a route.
pub fn route(text: &str) -> Option<&str> {
    text.trim().split_once('#').map(|(_, it)| it).filter(|it| is_route(it))
}

pub(crate) fn is_route(fragment: &str) -> bool {
    fragment.starts_with(['/', '!'])
}

pub fn is_web(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https")
}

/// Takes `user:password` out of a URL, still percent-encoded.
pub fn strip_login(url: &mut Url) -> Option<String> {
    if url.username().is_empty() && url.password().is_none() {
        return None;
    }
    let login = format!("{}:{}", url.username(), url.password().unwrap_or_default());
    url.set_username("").and(url.set_password(None)).ok()?;
    Some(login)
}

/// Text with `user:password@` taken out of whatever looks like a URL, even a malformed one.
pub fn mask_logins(text: &str) -> String {
    let pieces = text.split("://").enumerate().map(|(nth, piece)| {
        let authority = piece.split(['/', ' ']).next().filter(|_| nth > 0);
        &piece[authority.and_then(|it| it.rfind('@')).map_or(0, |at| at + 1)..]
    });
    pieces.collect::<Vec<_>>().join("://")
}

/// Whether the URL's own text shows a private address. A name must still be checked once resolved.
pub fn spells_private(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(ip)) => is_private_v4(ip),
        Some(Host::Ipv6(ip)) => is_private_v6(ip),
        Some(Host::Domain(name)) => {
            name.trim_end_matches('.').rsplit('.').next() == Some("localhost")
        }
        None => true,
    }
}

/// Whether an address is anything but a unicast address of the public internet.
pub fn is_private(ip: IpAddr) -> bool {
    match ip {
        IpAddr::V4(ip) => is_private_v4(ip),
        IpAddr::V6(ip) => is_private_v6(ip),
    }
}

fn is_private_v4(ip: Ipv4Addr) -> bool {
    ip.is_private()
        || ip.is_loopback()
        || ip.is_link_local()
        || matches!(
            ip.octets(),
            [0, ..] | [100, 64..=127, ..] | [192, 0, 0, _] | [198, 18..=19, ..] | [224..=255, ..]
        )
}

fn is_private_v6(ip: Ipv6Addr) -> bool {
    let v4 = |high: u16, low: u16| Ipv4Addr::from(u32::from(high) << 16 | u32::from(low));
    match ip.segments() {
        // IPv4-mapped, NAT64 and 6to4 addresses lead to the IPv4 address inside them.
        [0, 0, 0, 0, 0, 0xffff, high, low]
        | [0x64, 0xff9b, 0, 0, 0, 0, high, low]
        | [0x2002, high, low, ..] => is_private_v4(v4(high, low)),
        [0x2001, 0, ..] => true,
        [first, ..] => !(0x2000..=0x3fff).contains(&first),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn private(host: &str) -> bool {
        spells_private(&Url::parse(&format!("http://{host}/")).unwrap())
    }

    #[test]
    fn every_spelling_of_a_private_address_is_private() {
        let hosts = "127.0.0.1 2130706433 0x7f.1 0.0.0.0 10.1.2.3 172.31.0.1 192.168.0.1 \
            169.254.7.7 100.64.0.1 255.255.255.255 localhost app.LOCALHOST. [::1] [::] [fe80::1] \
            [fd00::1] [::ffff:10.0.0.1] [64:ff9b::7f00:1] [2002:c0a8:1::]";
        for host in hosts.split_whitespace() {
            assert!(private(host), "{host}");
        }
    }

    #[test]
    fn public_addresses_and_names_are_not() {
        let hosts = "172.32.0.1 100.128.0.1 localhost.example [2a00::1] [::ffff:172.32.0.1]";
        for host in hosts.split_whitespace() {
            assert!(!private(host), "{host}");
        }
    }

    #[test]
    fn a_reference_loses_its_fragment_and_login() {
        let base = Url::parse("https://a.example/x/").unwrap();
        assert_eq!(join(&base, "//u:p@b.example/#c").unwrap().as_str(), "https://b.example/");
        assert_eq!(join(&base, "file:///etc/hosts"), None);
    }
}
