//! TLS, company proxies and their CAs.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, IsCa, KeyPair};
use rustls::pki_types::PrivateKeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};

use crate::support::*;

/// Plays Slack over TLS under `name`, with a CA of its own. As a proxy, it first takes a CONNECT.
struct TlsServer {
    port: u16,
    ca: String,
    received: Arc<Mutex<Vec<String>>>,
}

impl TlsServer {
    fn start(name: &str, as_proxy: bool) -> Self {
        let mut ca = CertificateParams::default();
        ca.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        ca.distinguished_name.push(rcgen::DnType::CommonName, "Company CA");
        let (ca, key) = (
            CertifiedIssuer::self_signed(ca, KeyPair::generate().unwrap()).unwrap(),
            KeyPair::generate().unwrap(),
        );
        let leaf = CertificateParams::new([name.into()]).unwrap().signed_by(&key, &ca).unwrap();
        let key = PrivateKeyDer::Pkcs8(key.serialize_der().into());
        let config =
            ServerConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into());
        let config = config.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
        let config = Arc::new(config.with_single_cert(vec![leaf.into()], key).unwrap());
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server =
            Self { port: listener.local_addr().unwrap().port(), ca: ca.pem(), received: Arc::default() };
        let received = server.received.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let _ = serve(stream, as_proxy, config.clone(), &received);
            }
        });
        server
    }

    fn received(&self) -> Vec<String> {
        self.received.lock().unwrap().clone()
    }
}

fn read_until(stream: &mut impl Read, end: &[u8]) -> std::io::Result<String> {
    let (mut bytes, mut piece) = (Vec::new(), [0; 4096]);
    while !bytes.ends_with(end) {
        match stream.read(&mut piece)? {
            0 => return Err(std::io::ErrorKind::UnexpectedEof.into()),
            size => bytes.extend(&piece[..size]),
        }
    }
    Ok(String::from_utf8_lossy(&bytes).into())
}

fn serve(
    mut stream: TcpStream,
    as_proxy: bool,
    config: Arc<ServerConfig>,
    received: &Mutex<Vec<String>>,
) -> std::io::Result<()> {
    if as_proxy {
        read_until(&mut stream, b"\r\n\r\n")?;
        stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
    }
    let mut tls = StreamOwned::new(ServerConnection::new(config).unwrap(), stream);
    let request = read_until(&mut tls, b"}")?;
    received.lock().unwrap().push(request);
    tls.write_all(b"HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 2\r\n\r\nok")
}

#[test]
fn a_certificate_is_verified_for_its_issuer_and_its_name() {
    for (name, trusts_ca, code) in [("localhost", true, 0), ("localhost", false, 1), ("other.test", true, 1)]
    {
        let (server, other) = (TlsServer::start(name, false), TlsServer::start(name, false));
        let mut sandbox = Sandbox::new();
        let roots = sandbox.write("ca.pem", if trusts_ca { &server.ca } else { &other.ca });
        sandbox.set("SSL_CERT_FILE", roots.to_str().unwrap());
        sandbox.user_env(format!("SLACK_WEBHOOK_URL=https://localhost:{}/services/x", server.port));
        let ran = sandbox.run(&["test-send", "slack"]);
        assert_eq!((ran.code, server.received().len() as i32), (code, 1 - code), "{ran:?}");
        assert_eq!(ran.stdout.contains("certificate is not trusted"), code == 1, "{ran:?}");
    }
}

#[test]
fn nodes_extra_certificates_are_trusted_beside_others_and_a_damaged_one_spoils_nothing() {
    let servers = [TlsServer::start("localhost", false), TlsServer::start("localhost", false)];
    let mut sandbox = Sandbox::new();
    let damaged = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n";
    for (name, server) in ["NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE"].iter().zip(&servers) {
        let roots = sandbox.write(name, format!("{damaged}{}", server.ca));
        sandbox.set(name, roots.to_str().unwrap());
    }
    for server in &servers {
        sandbox.user_env(format!("SLACK_WEBHOOK_URL=https://localhost:{}/services/x", server.port));
        let ran = sandbox.run(&["test-send", "slack"]);
        assert_eq!((ran.code, server.received().len()), (0, 1), "{ran:?}");
    }
}

#[test]
fn no_proxy_is_read_with_commas_or_spaces() {
    for (list, is_direct) in
        [("a.test 127.0.0.1 b.test", true), ("a.test, 127.0.0.1", true), ("a.test b.test", false)]
    {
        let (phone, proxy) = (Server::accepting(), Server::accepting());
        let mut sandbox = Sandbox::with_phone(&phone, "");
        sandbox.set("http_proxy", &proxy.url());
        sandbox.set("NO_PROXY", list);
        assert_eq!(sandbox.run(&["test-send", "phone"]).code, 0);
        assert_eq!([phone.requests().len() == 1, proxy.requests().is_empty()], [is_direct; 2], "{list}");
    }
}

#[test]
fn a_proxy_that_wants_a_login_for_its_tunnel_is_named() {
    let proxy = Server::start(|_| Reply::text(407, ""));
    let mut sandbox = Sandbox::new();
    sandbox.set("HTTPS_PROXY", &proxy.url());
    sandbox.user_env("SLACK_WEBHOOK_URL=https://hooks.company.test/services/x");
    let ran = sandbox.run(&["test-send", "slack"]);
    assert!(ran.stdout.contains("the proxy wants a login"), "{ran:?}");
}

#[test]
fn a_socks_proxy_carries_an_alert() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut sandbox = Sandbox::new();
    sandbox.set("ALL_PROXY", &format!("socks5h://{}", listener.local_addr().unwrap()));
    sandbox.user_env("SLACK_WEBHOOK_URL=http://hooks.company.test/services/x");
    let proxy = std::thread::spawn(move || -> std::io::Result<String> {
        let (mut stream, _) = listener.accept()?;
        // The greeting ends in "no login", and the request for a connection in the port.
        read_until(&mut stream, &[0])?;
        stream.write_all(&[5, 0])?;
        let destination = read_until(&mut stream, &[0, 80])?;
        stream.write_all(&[5, 0, 0, 1, 127, 0, 0, 1, 0, 80])?;
        read_until(&mut stream, b"}")?;
        stream.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok")?;
        Ok(destination)
    });
    let ran = sandbox.run(&["test-send", "slack"]);
    assert_eq!(ran.code, 0, "{ran:?}");
    assert!(proxy.join().unwrap().unwrap().contains("hooks.company.test"));
}

#[test]
fn each_session_delivers_through_its_own_proxy_and_ca() {
    let sandbox = Sandbox::new();
    sandbox.user_env("SLACK_WEBHOOK_URL=https://hooks.company.test/services/x");
    let proxies =
        ["office", "home"].map(|name| (sandbox.claude(name), TlsServer::start("hooks.company.test", true)));
    for (claude, proxy) in &proxies {
        let (mut hook, roots) = (claude.command(), format!("{}.pem", claude.session_id));
        sandbox.write(&format!("shop/{roots}"), &proxy.ca);
        hook.env("HTTPS_PROXY", format!("http://127.0.0.1:{}", proxy.port)).env("SSL_CERT_FILE", roots);
        Ran::of(feed(hook, &claude.own(&payload("Stop-plain"))));
    }
    sandbox.settle();
    for (claude, proxy) in &proxies {
        assert!(matches!(&proxy.received()[..], [request] if request.contains(&claude.session_id)));
    }
}
