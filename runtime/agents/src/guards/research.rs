//! After the lock, what others have found must not steer the analysis.

use std::net::IpAddr;

use super::Finding;
use crate::effects::{Effects, UNKNOWN};
use crate::situation::Situation;

pub fn check(effects: &Effects, situation: &Situation) -> Finding {
    situation.locked?;
    let address = effects.fetches.iter().find(|address| !is_loopback(address))?;
    // The rest of an address may hold a secret.
    let place: String = match address.contains("://") {
        _ if host(address) == UNKNOWN => "an address that is not spelt out".into(),
        true => host(address).into(),
        false => address.split('?').next().unwrap_or_default().chars().take(80).collect(),
    };
    Some((
        format!("this would search or fetch from the web after the lock: {place}"),
        "go on with the locked plan, whose next step `dda status` gives; research belongs before `dda lock`"
            .into(),
    ))
}

fn host(address: &str) -> &str {
    let rest = address.split_once("://").map_or(address, |(_, rest)| rest);
    let authority = rest.split(['/', '?', '#']).next().unwrap_or(rest);
    let host = authority.rsplit('@').next().unwrap_or(authority);
    match host.strip_prefix('[') {
        Some(bracketed) => bracketed.split(']').next(),
        None => host.split(':').next(),
    }
    .unwrap_or(host)
}

fn is_loopback(address: &str) -> bool {
    let host = host(address).to_lowercase();
    let is_local = host == "localhost"
        || host.ends_with(".localhost")
        || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback() || ip.is_unspecified());
    // A query may begin like an address.
    is_local && !address.contains(' ')
}
