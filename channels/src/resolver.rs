//! Name lookup for the static Linux binary. Its glibc would load the system's NSS modules, which may crash
//! it or, as on Alpine, not exist. So it reads `/etc/hosts` and asks the servers in `/etc/resolv.conf`.
//!
//! reqwest's own use of hickory is not used: it turns to Google's servers if it cannot read that file,
//! and never reads it again, though a courier can outlive a change of network.

use std::error::Error;
use std::net::{IpAddr, SocketAddr};

use hickory_resolver::config::LookupIpStrategy;
use hickory_resolver::proto::op::Query;
use hickory_resolver::proto::rr::{self, RecordType};
use hickory_resolver::{Hosts, TokioResolver};
use reqwest::dns::{Addrs, Name, Resolve, Resolving};

pub(crate) struct Resolver;

impl Resolve for Resolver {
    fn resolve(&self, name: Name) -> Resolving {
        Box::pin(async move {
            let addresses = look_up(name.as_str()).await?;
            Ok(Box::new(addresses.into_iter().map(|address| SocketAddr::new(address, 0))) as Addrs)
        })
    }
}

async fn look_up(name: &str) -> Result<Vec<IpAddr>, Box<dyn Error + Send + Sync>> {
    let name = rr::Name::from_str_relaxed(name)?;
    let listed = in_hosts_file(&name);
    if !listed.is_empty() {
        return Ok(listed);
    }
    let mut builder = TokioResolver::builder_tokio().map_err(|_| "/etc/resolv.conf names no DNS server")?;
    builder.options_mut().ip_strategy = LookupIpStrategy::Ipv4AndIpv6;
    match builder.build()?.lookup_ip(name).await {
        Ok(found) => Ok(found.iter().collect()),
        Err(error) if error.is_no_records_found() => Err("the name is not known".into()),
        Err(error) => Err(format!("the name cannot be looked up: {error}").into()),
    }
}

/// hickory reads this file too, but then still waits for DNS about the kind of address that is not in it.
fn in_hosts_file(name: &rr::Name) -> Vec<IpAddr> {
    let hosts = Hosts::from_system().unwrap_or_default();
    let mut addresses = Vec::new();
    for kind in [RecordType::A, RecordType::AAAA] {
        if let Some(found) = hosts.lookup_static_host(&Query::query(name.clone(), kind)) {
            addresses.extend(found.answers().iter().filter_map(|record| record.data.ip_addr()));
        }
    }
    addresses
}
