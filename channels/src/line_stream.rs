//! An HTTP answer that stays open and is read a line at a time.

use std::time::Duration;

use reqwest::{RequestBuilder, Response};
use tokio::time::{Instant, timeout};

use crate::Failure;
use crate::http::{self, TIMEOUT, transport_failure};

const MAX_LINE_BYTES: usize = 64 * 1024;
const LIFETIME: Duration = Duration::from_secs(24 * 3600);

pub(crate) struct LineStream {
    response: Response,
    unfinished: Vec<u8>,
    heard_at: Instant,
}

impl LineStream {
    /// `refused` explains an answer that is no stream.
    pub async fn open(
        request: RequestBuilder,
        refused: fn(&http::Response) -> Failure,
    ) -> Result<Self, Failure> {
        let opening = async {
            let response = request.timeout(LIFETIME).send().await.map_err(transport_failure)?;
            if !response.status().is_success() {
                return Err(refused(&http::read(response).await));
            }
            Ok(Self { response, unfinished: Vec::new(), heard_at: Instant::now() })
        };
        timeout(TIMEOUT, opening).await.unwrap_or_else(|_| Err(http::timed_out()))
    }

    /// When the server last sent anything.
    pub fn heard_at(&self) -> Instant {
        self.heard_at
    }

    /// The lines that the next piece of the answer completes. Safe to cancel.
    pub async fn lines(&mut self) -> Result<Vec<String>, Failure> {
        let piece = self.response.chunk().await.map_err(transport_failure)?;
        let broken =
            || Failure::temporary("the stream of answers broke off", "Check any proxy if this lasts");
        let Some(piece) = piece else { return Err(broken()) };
        if self.unfinished.len() > MAX_LINE_BYTES {
            return Err(broken());
        }
        self.heard_at = Instant::now();
        self.unfinished.extend_from_slice(&piece);
        let end = self.unfinished.iter().rposition(|byte| *byte == b'\n').map_or(0, |at| at + 1);
        let finished: Vec<u8> = self.unfinished.drain(..end).collect();
        Ok(String::from_utf8_lossy(&finished).lines().map(String::from).collect())
    }
}
