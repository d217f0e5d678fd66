//! The courier's loop, and the requests that the dispatcher asks for.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use hookhail_channels::{Http, Receipt};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tokio::task::{AbortHandle, spawn_blocking};

use super::dispatcher::OpenOffer;
use super::listen::Listener;
use super::run::{Duty, sweep};
use super::{Action, Dispatcher, Request, RequestResult};
use crate::alerts::resume_all;
use crate::model::Timestamp;
use crate::{clock, focus};

/// How often the outbox is read without a hook having asked for it. A long one is read less often.
const RESCAN_EVERY: Duration = Duration::from_secs(5);
const RESCAN_GAP_FOR_EACH_JOB: Duration = Duration::from_millis(5);
/// A gap between two steps that is longer than this was a sleep.
const LONGEST_GAP: Duration = Duration::from_secs(10);

/// What a task tells the loop.
enum Message {
    Finished(Arc<Request>, RequestResult),
    ClicksEnded(Arc<Request>),
    Answered,
}

/// Runs until nothing is left to do, or until another courier should take over.
pub(super) async fn serve(dispatcher: &mut Dispatcher, duty: &mut Duty) {
    let mut http = Arc::new(Http::default());
    let (sender, mut inbox) = unbounded_channel();
    let mut listeners: HashMap<String, AbortHandle> = HashMap::new();
    let (mut was_woken, mut steps_down) = (true, false);
    let (mut rescanned_at, mut stepped_at) = (Timestamp::default(), clock::now());
    loop {
        let now = clock::now();
        // Connections do not outlive a sleep, and waiting to find that out would delay an answer.
        if std::mem::replace(&mut stepped_at, now).is_older_than(LONGEST_GAP, now) {
            http = Arc::new(Http::default());
            listeners.drain().for_each(|(_, task)| task.abort());
        }
        let gap = RESCAN_EVERY.max(RESCAN_GAP_FOR_EACH_JOB * dispatcher.jobs.len() as u32);
        let rescans = rescanned_at.is_older_than(gap, now);
        if std::mem::take(&mut was_woken) || rescans {
            dispatcher.collect(now);
        }
        steps_down = steps_down || !duty.goes_on(dispatcher, now);
        if !steps_down {
            for request in dispatcher.step(now) {
                tokio::spawn(perform(Arc::new(request), http.clone(), sender.clone()));
            }
            keep_listening(dispatcher, &mut listeners, &http, &sender);
        }
        if rescans {
            resume_all(&dispatcher.store, Some(&dispatcher.context));
            // Not at the start, where it would hold up the first alert.
            if std::mem::replace(&mut rescanned_at, now) != Timestamp::default() {
                sweep(&dispatcher.store, now);
            }
        }
        if dispatcher.is_idle() || (steps_down && dispatcher.in_flight.is_empty()) {
            listeners.drain().for_each(|(_, task)| task.abort());
            return;
        }
        let mut next = tokio::select! {
            message = inbox.recv() => message,
            () = duty.waker.wait() => { was_woken = true; None }
            () = tokio::time::sleep(dispatcher.next_step_in()) => None,
        };
        while let Some(message) = next {
            match message {
                Message::Finished(request, result) => dispatcher.finish(&request, &result, clock::now()),
                Message::ClicksEnded(request) => dispatcher.clicks_ended(&request),
                Message::Answered => {}
            }
            next = inbox.try_recv().ok();
        }
    }
}

async fn perform(request: Arc<Request>, http: Arc<Http>, messages: UnboundedSender<Message>) {
    let Request { connection, alert, action, .. } = &*request;
    let finish = |result| drop(messages.send(Message::Finished(request.clone(), result)));
    if let Action::Withdraw { receipt, outcome } = action {
        let result = match connection.withdrawer() {
            Some(channel) => channel.withdraw(alert, receipt, outcome, &http).await,
            None => Ok(()),
        };
        return finish(
            result.map_or_else(RequestResult::Failed, |()| RequestResult::Succeeded(Receipt::default())),
        );
    }
    let session = request.session.clone().filter(|session| session.role().has_person_nearby());
    if let Some(session) = session.clone()
        && spawn_blocking(move || focus::is_watched(&session, clock::now())).await.unwrap_or(false)
    {
        return finish(RequestResult::Watched);
    }
    let receipt = match connection.send(alert, &http).await {
        Ok(receipt) => receipt,
        Err(failure) => return finish(RequestResult::Failed(failure)),
    };
    finish(RequestResult::Succeeded(receipt.clone()));
    if let (Some(session), Some(clicks)) = (session, connection.clicks())
        && clicks.clicked(&receipt).await
    {
        let _ = spawn_blocking(move || focus::go_to(&session)).await;
    }
    let _ = messages.send(Message::ClicksEnded(request.clone()));
}

/// Keeps one listener for each stream that has buttons out, and no other.
fn keep_listening(
    dispatcher: &mut Dispatcher,
    listeners: &mut HashMap<String, AbortHandle>,
    http: &Arc<Http>,
    messages: &UnboundedSender<Message>,
) {
    let mut unneeded = std::mem::take(listeners);
    for OpenOffer { channel, connection, since } in dispatcher.open_offers() {
        let Some(stream) = connection.listener().map(|listener| listener.stream_name()) else { continue };
        if listeners.contains_key(&stream) {
            continue;
        }
        let task = unneeded.remove(&stream).unwrap_or_else(|| {
            let listener =
                Listener { store: dispatcher.store.clone(), http: http.clone(), channel, connection };
            let messages = messages.clone();
            tokio::spawn(listener.run(stream.clone(), since, move || drop(messages.send(Message::Answered))))
                .abort_handle()
        });
        listeners.insert(stream, task);
    }
    for task in unneeded.values() {
        task.abort();
    }
}
