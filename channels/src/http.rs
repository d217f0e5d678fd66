//! HTTP for every backend: no redirects, a time-out, a bounded answer, and errors without the URL.

use std::sync::OnceLock;
use std::time::{Duration, SystemTime};

use reqwest::header::{HeaderMap, RETRY_AFTER};
use reqwest::{Client, Method, RequestBuilder, Url, redirect};
use serde_json::Value;

use crate::network::{with_extra_roots, with_proxy_exceptions};
use crate::{Checked, Failure, Receipt, Severity};

const MAX_ANSWER_BYTES: usize = 64 * 1024;
/// Room for a page of a chat's messages, each as long as its service allows.
const MAX_LISTING_BYTES: usize = 32 * 1024 * 1024;
pub(crate) const TIMEOUT: Duration = Duration::from_secs(10);
/// Shorter than `TIMEOUT`, so that a request that never went out can be told from one that got no answer.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(8);
/// A connection that is kept for long may belong to a network that the computer has left.
const KEEP_IDLE_CONNECTIONS: Duration = Duration::from_secs(5);
const LOG_IN: &str = "Log in to this network if it asks you to, or else check the URL";
const PROXY_LOGIN: &str = "Put user:password@ into HTTPS_PROXY or HTTP_PROXY";
const CHECK_NETWORK: &str = "Check the address, the network and any proxy";
const USER_AGENT: &str = concat!("hookhail/", env!("CARGO_PKG_VERSION"));

/// Clients are built on first use, because loading the system's roots takes milliseconds.
#[derive(Default)]
pub struct Http {
    plain: OnceLock<Result<Client, Failure>>,
    tls: OnceLock<Result<Client, Failure>>,
}

impl Http {
    pub(crate) fn request(&self, method: Method, url: Url) -> Result<RequestBuilder, Failure> {
        let tls_proxy = ["http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"]
            .into_iter()
            .any(|name| std::env::var(name).is_ok_and(|proxy| proxy.starts_with("https:")));
        let needs_roots = url.scheme() == "https" || tls_proxy;
        let client = if needs_roots { &self.tls } else { &self.plain };
        Ok(client.get_or_init(|| build_client(needs_roots)).clone()?.request(method, url))
    }

    pub(crate) fn post(&self, url: Url) -> Result<RequestBuilder, Failure> {
        self.request(Method::POST, url)
    }

    pub(crate) fn get(&self, url: Url) -> Result<RequestBuilder, Failure> {
        self.request(Method::GET, url)
    }
}

fn build_client(needs_roots: bool) -> Result<Client, Failure> {
    let builder = Client::builder()
        .redirect(redirect::Policy::none())
        .timeout(TIMEOUT)
        .connect_timeout(CONNECT_TIMEOUT)
        .pool_idle_timeout(KEEP_IDLE_CONNECTIONS)
        .user_agent(USER_AGENT);
    let builder = with_proxy_exceptions(builder);
    let builder = if needs_roots { with_extra_roots(builder) } else { builder.tls_certs_only([]) };
    #[cfg(all(target_os = "linux", target_env = "gnu", target_feature = "crt-static"))]
    let builder = builder.dns_resolver(crate::resolver::Resolver);
    builder.build().map_err(|error| {
        let cause = format!("HTTPS cannot be set up ({})", root_cause(error));
        Failure::rejected(cause, "Install the system's CA certificates, or correct SSL_CERT_FILE")
    })
}

/// A service's answer, of any status.
pub(crate) struct Response {
    pub status: u16,
    pub retry_after: Option<Duration>,
    pub headers: HeaderMap,
    pub body: String,
    /// The connection broke or stalled before the body's end.
    broke_off: bool,
}

pub(crate) async fn exchange(request: RequestBuilder) -> Result<Response, Failure> {
    Ok(read(request.send().await.map_err(transport_failure)?).await)
}

/// `exchange`, for an answer that lists messages and so may be long.
pub(crate) async fn exchange_listing(request: RequestBuilder) -> Result<Response, Failure> {
    Ok(read_up_to(request.send().await.map_err(transport_failure)?, MAX_LISTING_BYTES).await)
}

/// For a service where only a real message tests the credential: whether its server answers at all.
pub(crate) async fn probe(url: &Url, http: &Http) -> Result<Checked, Failure> {
    // Only the root is asked, as some endpoints act on any request.
    let mut root = url.clone();
    root.set_path("/");
    root.set_query(None);
    exchange(http.request(Method::HEAD, root)?).await.map(|_| Checked::Reachable)
}

pub(crate) async fn read(response: reqwest::Response) -> Response {
    read_up_to(response, MAX_ANSWER_BYTES).await
}

async fn read_up_to(mut response: reqwest::Response, most_bytes: usize) -> Response {
    let retry_after = response.headers().get(RETRY_AFTER).and_then(|value| parse_delay(value.to_str().ok()?));
    let mut body = Vec::new();
    let mut broke_off = false;
    while body.len() < most_bytes && !broke_off {
        match response.chunk().await {
            Ok(Some(chunk)) => body.extend_from_slice(&chunk),
            Ok(None) => break,
            Err(_) => broke_off = true,
        }
    }
    body.truncate(most_bytes);
    let body = String::from_utf8_lossy(&body).into();
    Response {
        status: response.status().as_u16(),
        retry_after,
        headers: response.headers().clone(),
        body,
        broke_off,
    }
}

/// A service's error words or numbers, with the cause and the cure that they share.
pub(crate) type Refusal = (&'static [&'static str], &'static str, &'static str);

impl Response {
    /// The permanent failure that `refusals` lists for `code`, if any.
    pub fn refusal(&self, code: &str, refusals: &[Refusal]) -> Option<Failure> {
        let (_, cause, cure) = refusals.iter().find(|(codes, ..)| codes.contains(&code))?;
        Some(Failure::rejected(format!("{cause} ({} {code})", self.status), *cure))
    }

    /// What `refusals` says of `code`, or else what the status says.
    pub fn explain(&self, code: &str, refusals: &[Refusal]) -> Failure {
        self.refusal(code, refusals).unwrap_or_else(|| self.failure(code))
    }

    /// The string or number at a JSON pointer in the body, as text.
    pub fn field(&self, pointer: &str) -> Option<String> {
        match self.json().pointer(pointer)? {
            Value::String(text) => Some(text.clone()),
            Value::Number(number) => Some(number.to_string()),
            _ => None,
        }
    }

    /// The id of what the service made, if the request succeeded. A login page can answer 200 too, but has none.
    pub fn created_id(&self, pointer: &str) -> Option<String> {
        if self.is_success() { self.field(pointer) } else { None }
    }

    /// Prefers the delay that a service states in its body, in units of `seconds`, to the header's.
    pub fn with_delay_at(mut self, pointer: &str, seconds: f64) -> Self {
        let stated = self.json().pointer(pointer).and_then(Value::as_f64);
        let stated = stated.and_then(|units| Duration::try_from_secs_f64(units * seconds).ok());
        self.retry_after = stated.or(self.retry_after);
        self
    }

    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    /// Whether the service said 2xx and the rest was lost. The message was taken then, but its id is unknown.
    pub fn is_cut_success(&self) -> bool {
        self.is_success() && self.broke_off && self.json().is_null() && !self.is_page()
    }

    fn is_page(&self) -> bool {
        self.body.trim_start().starts_with('<')
    }

    /// For a service with no set answer to a good request. Any 2xx will do but a web page with a form,
    /// which is meant for a person and so comes from a login portal.
    pub fn accepted(&self) -> Result<Receipt, Failure> {
        let has_form = self.is_page() && self.body.to_ascii_lowercase().contains("<form");
        if self.is_success() && !has_form { Ok(Receipt::default()) } else { Err(self.failure("")) }
    }

    /// The body as JSON, or null.
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_default()
    }

    /// The status and the service's own error word or number. That is shown only if it looks like
    /// one, since a proxy's page can repeat the request.
    fn said(&self, code: &str) -> String {
        let is_word = code.len() <= 60 && code.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_');
        crate::text::join([self.status.to_string().as_str(), if is_word { code } else { "" }], " ")
    }

    /// A permanent failure with no better explanation than `code`.
    pub fn refused(&self, code: &str) -> Failure {
        Failure::rejected(
            format!("the message was refused ({})", self.said(code)),
            "Check the channel's settings",
        )
    }

    /// What the status alone says, for an answer that the backend does not know better.
    pub fn failure(&self, code: &str) -> Failure {
        let said = self.said(code);
        match self.status {
            429 => Failure::rate_limited(self.retry_after),
            511 => Failure::temporary("the network wants a login (511)", LOG_IN),
            408 | 425 | 500.. => Failure {
                severity: Severity::Temporary(self.retry_after),
                ..Failure::temporary(
                    format!("the service has a fault ({said})"),
                    "Check its status if this lasts",
                )
            },
            200..300 if self.is_cut_success() => {
                Failure::temporary(format!("the answer broke off ({said})"), CHECK_NETWORK)
            }
            200..300 => {
                Failure::temporary(format!("something else answered in the service's place ({said})"), LOG_IN)
            }
            300..=399 => {
                Failure::temporary(format!("the server redirects, perhaps to a login page ({said})"), LOG_IN)
            }
            401 | 403 => Failure::rejected(format!("the credential was refused ({said})"), "Make a new one"),
            404 | 410 => {
                Failure::rejected(format!("there is nothing at this address ({said})"), "Check the URL")
            }
            407 => Failure::temporary("the proxy wants a login (407)", PROXY_LOGIN),
            _ => self.refused(code),
        }
    }
}

/// The items of a list in a service's answer. Services leave out a list that is empty.
pub(crate) fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// `Retry-After`, as seconds or as a date.
fn parse_delay(text: &str) -> Option<Duration> {
    match text.trim().parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now()).ok(),
    }
}

pub(crate) fn timed_out() -> Failure {
    Failure::temporary("the server did not answer in time", CHECK_NETWORK)
}

pub(crate) fn transport_failure(error: reqwest::Error) -> Failure {
    if error.is_builder() {
        return Failure::rejected(
            "a setting cannot stand in an HTTP request",
            "Check it for stray characters",
        );
    }
    // Connecting includes the name lookup, a proxy's tunnel and the TLS handshake.
    let may_have_arrived = !error.is_connect();
    if error.is_timeout() {
        return Failure { may_have_arrived, ..timed_out() };
    }
    let cause = root_cause(error);
    if may_have_arrived {
        let broken = Failure::temporary(format!("the connection broke ({cause})"), CHECK_NETWORK);
        return Failure { may_have_arrived, ..broken };
    }
    if cause.contains("proxy authorization required") {
        return Failure::temporary("the proxy wants a login (407)", PROXY_LOGIN);
    }
    if cause.contains("certificate") {
        // Temporary, because a hotel's login portal looks just like this.
        let cure = "Behind a company proxy, set NODE_EXTRA_CA_CERTS or SSL_CERT_FILE to its CA certificate";
        return Failure::temporary(format!("the server's certificate is not trusted ({cause})"), cure);
    }
    Failure::temporary(format!("the server cannot be reached ({cause})"), CHECK_NETWORK)
}

fn root_cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    let chain = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
    chain.last().map(ToString::to_string).unwrap_or_default()
}
