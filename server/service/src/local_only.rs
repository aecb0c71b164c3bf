//! Without tokens, only this machine's programs may call. A browser or a proxy can bring a stranger's request to a
//! loopback port, so a foreign `Host` or `Origin` and any forwarded request are refused.

use std::net::IpAddr;

use http::{Request, Uri, header};
use lenswork_api::ErrorReason;
use tonic::{Code, Status, body::Body};

const FORWARDING_HEADERS: [&str; 5] = ["forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip", "via"];

#[derive(Clone)]
struct Refusal(&'static str);

/// Notes why a request must be refused. An interceptor, which does the refusing, does not see the request's address.
pub fn inspect(mut request: Request<Body>) -> Request<Body> {
    let names_stranger = |name| {
        let mut values = request.headers().get_all(name).iter();
        values.any(|value| !Uri::try_from(value.as_bytes()).is_ok_and(|uri| uri.host().is_some_and(is_local)))
    };
    let refusal = if FORWARDING_HEADERS.iter().any(|name| request.headers().contains_key(*name)) {
        Some("it was forwarded by a proxy")
    } else if request.uri().host().is_some_and(|host| !is_local(host)) || names_stranger(header::HOST) {
        Some("it is addressed to another host; call localhost or 127.0.0.1")
    } else {
        names_stranger(header::ORIGIN).then_some("it comes from another site's page")
    };
    if let Some(cause) = refusal {
        request.extensions_mut().insert(Refusal(cause));
    }
    request
}

pub fn enforce(request: tonic::Request<()>) -> Result<tonic::Request<()>, Status> {
    let Some(Refusal(cause)) = request.extensions().get() else { return Ok(request) };
    let message = format!("this server takes calls only from its own machine, and refuses this one: {cause}");
    Err(crate::status::with_reason(Code::PermissionDenied, ErrorReason::PermissionDenied, message, None))
}

fn is_local(host: &str) -> bool {
    host.eq_ignore_ascii_case("localhost")
        || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback())
}
