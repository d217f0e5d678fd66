//! The certificates and proxies that the user's variables ask for, beyond what reqwest reads by itself.

use std::env;
use std::path::PathBuf;

use reqwest::{Certificate, ClientBuilder, NoProxy, Proxy};
use rustls::RootCertStore;
use rustls_native_certs::load_certs_from_paths;

/// Trusts the roots that variables name as well as the system's, on every system.
pub(crate) fn with_extra_roots(builder: ClientBuilder) -> ClientBuilder {
    let mut files: Vec<PathBuf> = env::var_os("NODE_EXTRA_CA_CERTS").into_iter().map(PathBuf::from).collect();
    let mut folders = Vec::new();
    if cfg!(any(windows, target_os = "macos")) {
        // Here the system verifies certificates, and it knows nothing of OpenSSL's variables.
        files.extend(env::var_os("SSL_CERT_FILE").map(PathBuf::from));
        folders.extend(env::split_paths(&env::var_os("SSL_CERT_DIR").unwrap_or_default()));
    } else if env::var_os("SSL_CERT_FILE").is_some() || env::var_os("SSL_CERT_DIR").is_some() {
        // Here those variables are followed, but in place of the system's roots.
        folders.extend(openssl_probe::candidate_cert_dirs().map(PathBuf::from));
    }
    let mut roots = Vec::new();
    for file in &files {
        roots.extend(load_certs_from_paths(Some(file), None).certs);
    }
    for folder in &folders {
        roots.extend(load_certs_from_paths(None, Some(folder)).certs);
    }
    // One root that cannot be parsed would fail every request.
    roots.retain(|root| RootCertStore::empty().add(root.clone()).is_ok());
    builder.tls_certs_merge(roots.iter().filter_map(|root| Certificate::from_der(root).ok()))
}

/// reqwest splits `NO_PROXY` only at commas. If it has spaces, the proxies are named again with a list that it reads.
pub(crate) fn with_proxy_exceptions(mut builder: ClientBuilder) -> ClientBuilder {
    let exceptions: Vec<_> =
        variable("NO_PROXY").unwrap_or_default().split_whitespace().map(String::from).collect();
    if exceptions.len() < 2 {
        return builder;
    }
    let proxies = [
        variable("HTTP_PROXY").map(Proxy::http),
        variable("HTTPS_PROXY").map(Proxy::https),
        variable("ALL_PROXY").map(Proxy::all),
    ];
    for proxy in proxies.into_iter().flatten().flatten() {
        builder = builder.proxy(proxy.no_proxy(NoProxy::from_string(&exceptions.join(","))));
    }
    builder
}

fn variable(name: &str) -> Option<String> {
    env::var(name).or_else(|_| env::var(name.to_lowercase())).ok().filter(|value| !value.trim().is_empty())
}
