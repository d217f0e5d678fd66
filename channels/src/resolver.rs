//! Name lookup for a static Linux binary. Its own glibc cannot safely load the system's NSS modules
//! (mDNS, systemd-resolved, LDAP), so it asks the system's `getent`, which can.

use std::io::ErrorKind;
use std::net::{IpAddr, SocketAddr};
use std::process::Stdio;

use reqwest::ClientBuilder;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};

pub(crate) fn use_system_names(builder: ClientBuilder) -> ClientBuilder {
    if cfg!(all(target_os = "linux", target_feature = "crt-static")) {
        builder.dns_resolver(Getent)
    } else {
        builder
    }
}

struct Getent;

impl Resolve for Getent {
    fn resolve(&self, name: Name) -> Resolving {
        Box::pin(async move { Ok(Box::new(look_up(name.as_str()).await?.into_iter()) as Addrs) })
    }
}

async fn look_up(name: &str) -> std::io::Result<Vec<SocketAddr>> {
    let mut getent = tokio::process::Command::new("/usr/bin/getent");
    let output =
        match getent.args(["ahosts", "--", name]).stdin(Stdio::null()).kill_on_drop(true).output().await {
            // A system without `getent`, such as a bare container, has no NSS modules either.
            Err(error) if error.kind() == ErrorKind::NotFound => {
                return Ok(tokio::net::lookup_host((name, 0)).await?.collect());
            }
            output => output?,
        };
    let mut addresses: Vec<SocketAddr> = String::from_utf8_lossy(&output.stdout)
        .lines()
        .filter_map(|line| line.split_whitespace().next()?.parse::<IpAddr>().ok())
        .map(|address| (address, 0).into())
        .collect();
    addresses.dedup();
    if addresses.is_empty() { Err(std::io::Error::other("the name is not known")) } else { Ok(addresses) }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    #[tokio::test]
    async fn localhost_resolves_to_loopback() {
        let addresses = super::look_up("localhost").await.unwrap();
        assert!(!addresses.is_empty() && addresses.iter().all(|address| address.ip().is_loopback()));
    }
}
