//! Without tokens, only this machine's programs may call. A browser or a proxy can bring a stranger's request to a
//! loopback port, so a foreign `Host` or `Origin` and any forwarded request are refused.

use std::net::IpAddr;

use http::{Uri, header, request::Parts};
use lenswork_jobs::{Error, Reason, Result};

const FORWARDING_HEADERS: [&str; 6] =
    ["forwarded", "x-forwarded-for", "x-forwarded-host", "x-forwarded-proto", "x-real-ip", "via"];

pub fn check(request: &Parts) -> Result<()> {
    let names_stranger = |name| {
        let mut values = request.headers.get_all(name).iter();
        values.any(|value| !Uri::try_from(value.as_bytes()).is_ok_and(|uri| uri.host().is_some_and(is_local)))
    };
    // A link or an image sends no `Origin`, and a download would retrieve the results.
    let is_cross_site = request.headers.get("sec-fetch-site").is_some_and(|site| site == "cross-site")
        && !super::browser::is_visit(request);
    let cause = if FORWARDING_HEADERS.iter().any(|name| request.headers.contains_key(*name)) {
        "it was forwarded by a proxy"
    } else if request.uri.host().is_some_and(|host| !is_local(host)) || names_stranger(header::HOST) {
        "it is addressed to another host; call localhost or 127.0.0.1"
    } else if is_cross_site || names_stranger(header::ORIGIN) {
        "it comes from another site's page"
    } else {
        return Ok(());
    };
    let message = format!("this server takes calls only from its own machine, and refuses this one: {cause}");
    Err(Error::new(Reason::PermissionDenied, message))
}

fn is_local(host: &str) -> bool {
    host.eq_ignore_ascii_case("localhost")
        || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback())
}
