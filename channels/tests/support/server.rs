//! A loopback HTTP/1.1 server for tests. It records each request and does what a closure says.

// Several test programs include this file, and each uses a part of it.
#![allow(dead_code)]

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::Value;

/// Generous, as only a failing test waits this long.
pub const DEADLINE: Duration = Duration::from_secs(30);

/// Polls until `probe` gives a value, and panics with `what` at the deadline.
#[track_caller]
pub fn wait_for<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = probe() {
            return found;
        }
        assert!(start.elapsed() < DEADLINE, "gave up waiting for {what}");
        thread::sleep(Duration::from_millis(5));
    }
}

#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    wait_for(what, || condition().then_some(()));
}

/// A loopback address that nothing listens on.
pub fn unused_address() -> SocketAddr {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap()
}

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    /// Without the query.
    pub path: String,
    pub query: String,
    pub headers: Vec<(String, String)>,
    pub body: String,
    pub arrived: Instant,
}

impl Request {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }

    /// The body as JSON, or null.
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_default()
    }

    /// The request in `bytes`, once all of it is there.
    fn parse(bytes: &[u8]) -> Option<Self> {
        let mut headers = [httparse::EMPTY_HEADER; 64];
        let mut head = httparse::Request::new(&mut headers);
        let httparse::Status::Complete(head_size) = head.parse(bytes).ok()? else { return None };
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        let target = head.path?;
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let request = Self {
            method: head.method?.into(),
            path: path.into(),
            query: query.into(),
            headers: head.headers.iter().map(|header| (header.name.into(), text(header.value))).collect(),
            body: text(&bytes[head_size..]),
            arrived: Instant::now(),
        };
        let body_size = request.header("content-length").map_or(Some(0), |size| size.parse().ok())?;
        (bytes.len() >= head_size + body_size).then_some(request)
    }
}

#[derive(Clone, Debug)]
pub enum Reply {
    Answer {
        status: u16,
        headers: Vec<(String, String)>,
        body: String,
    },
    Delayed(Duration, Box<Reply>),
    /// Promises a longer body than this, and closes the connection.
    BrokenOff(u16, &'static str),
    /// Starts a 200 with this text, and then says nothing until the client gives up.
    Stalled(&'static str),
    /// Says nothing until the client gives up.
    Hang,
    /// Resets the connection with no answer.
    Reset,
}

impl Reply {
    pub fn text(status: u16, body: impl Into<String>) -> Self {
        Self::Answer { status, headers: Vec::new(), body: body.into() }
    }

    pub fn json(status: u16, body: Value) -> Self {
        Self::text(status, body.to_string()).header("Content-Type", "application/json")
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        let Self::Answer { headers, .. } = &mut self else { panic!("only an answer has headers") };
        headers.push((name.into(), value.into()));
        self
    }

    pub fn after(self, delay: Duration) -> Self {
        Self::Delayed(delay, Box::new(self))
    }

    fn send(self, mut stream: TcpStream) -> std::io::Result<()> {
        match self {
            // Closing with a byte unread is what makes the system send a reset.
            Self::Reset => Ok(()),
            Self::Hang => stream.read_to_end(&mut Vec::new()).map(drop),
            Self::BrokenOff(status, start) => {
                stream.read_exact(&mut [0])?;
                write!(stream, "HTTP/1.1 {status} Mock\r\nContent-Length: 9999\r\n\r\n{start}")
            }
            Self::Stalled(start) => {
                write!(stream, "HTTP/1.1 200 Mock\r\nContent-Length: 9999\r\n\r\n{start}")?;
                Self::Hang.send(stream)
            }
            Self::Delayed(delay, reply) => {
                thread::sleep(delay);
                reply.send(stream)
            }
            Self::Answer { status, headers, body } => {
                stream.read_exact(&mut [0])?;
                let mut head = format!("HTTP/1.1 {status} Mock\r\nConnection: close\r\n");
                for (name, value) in headers {
                    head += &format!("{name}: {value}\r\n");
                }
                stream.write_all(format!("{head}Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes())
            }
        }
    }
}

/// Stops listening when dropped. Each connection has its own thread, so a handler may block.
pub struct Server {
    address: SocketAddr,
    requests: Arc<Mutex<Vec<Request>>>,
    stopped: Arc<AtomicBool>,
}

impl Server {
    pub fn start(handler: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        Self::start_at(([127, 0, 0, 1], 0).into(), handler)
    }

    /// For a server that comes up late, at an `unused_address`.
    pub fn start_at(
        address: SocketAddr,
        handler: impl Fn(&Request) -> Reply + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind(address).unwrap();
        let address = listener.local_addr().unwrap();
        let server = Self { address, requests: Arc::default(), stopped: Arc::default() };
        let (requests, stopped, handler) =
            (server.requests.clone(), server.stopped.clone(), Arc::new(handler));
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten().take_while(|_| !stopped.load(Ordering::SeqCst)) {
                let (requests, handler) = (requests.clone(), handler.clone());
                thread::spawn(move || {
                    let request = receive(&mut stream)?;
                    requests.lock().unwrap().push(request.clone());
                    handler(&request).send(stream).ok()
                });
            }
        });
        server
    }

    /// `http://127.0.0.1:PORT`
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    /// All requests, once there are at least `count`.
    #[track_caller]
    pub fn wait_for_requests(&self, count: usize) -> Vec<Request> {
        wait_for(&format!("{count} requests"), || Some(self.requests()).filter(|all| all.len() >= count))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stopped.store(true, Ordering::SeqCst);
        // Wakes the thread that waits in `accept`.
        TcpStream::connect(self.address).ok();
    }
}

/// Reads one request, and leaves its last byte in the socket for `Reply::Reset`.
fn receive(stream: &mut TcpStream) -> Option<Request> {
    let (mut bytes, mut piece) = (Vec::new(), [0; 16 * 1024]);
    loop {
        let size = stream.peek(&mut piece).ok().filter(|size| *size > 0)?;
        bytes.extend_from_slice(&piece[..size]);
        let request = Request::parse(&bytes);
        stream.read_exact(&mut piece[..size - usize::from(request.is_some())]).ok()?;
        if request.is_some() {
            return request;
        }
    }
}
