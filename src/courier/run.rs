//! The courier's process: its lock, its loop, and the requests that the dispatcher asks for.

use std::collections::HashMap;
use std::ffi::OsString;
use std::sync::Arc;
use std::time::Duration;

use hookhail_channels::{Http, Receipt};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tokio::task::{AbortHandle, spawn_blocking};

use super::dispatcher::OpenOffer;
use super::listen::Listener;
use super::{Action, Dispatcher, Request, RequestResult};
use crate::alerts::{FROM_STDIN, resume_all};
use crate::model::{ContextId, Job, Session, Timestamp};
use crate::platform::Waker;
use crate::store::Store;
use crate::{agents, clock, focus};

/// How often the outbox is read without a hook having asked for it.
const RESCAN_EVERY: Duration = Duration::from_secs(5);

/// What a task tells the loop.
enum Message {
    Finished(Arc<Request>, RequestResult),
    ClicksEnded(Arc<Request>),
    Answered,
}

pub fn run(args: &[OsString]) -> u8 {
    let [dir, context] = args else {
        eprintln!("hookhail: the hook starts the courier by itself. Run `hookhail --help`.");
        return 1;
    };
    let Ok(runtime) = tokio::runtime::Builder::new_current_thread().enable_all().build() else { return 1 };
    let store = Store::open(dir);
    let context = ContextId(context.to_string_lossy().into());
    let mut dispatcher = Dispatcher::new(store.clone(), context.clone(), clock::zone);
    if context.0 == FROM_STDIN {
        let Ok(job) = serde_json::from_reader::<_, Job>(std::io::stdin().lock()) else { return 1 };
        dispatcher.adopt(job.name(), job);
        runtime.block_on(serve(&mut dispatcher));
    } else {
        // Before it exits, a courier releases its lock and scans the outbox again. If a hook has queued a
        // job meanwhile, it takes the lock back.
        while let Ok(Some(lock)) = store.try_lock(&context.0) {
            runtime.block_on(serve(&mut dispatcher));
            drop(lock);
            if !dispatcher.has_new_jobs() {
                break;
            }
        }
        sweep(&store, clock::now());
    }
    // A frozen desktop daemon can hold a thread for ever.
    runtime.shutdown_background();
    0
}

fn sweep(store: &Store, now: Timestamp) {
    let is_live = |mut session: Session| {
        agents::catch_up(&mut session, now);
        session.is_live(now)
    };
    if store.is_sweep_due(now) {
        store.sweep(is_live, now);
    }
}

async fn serve(dispatcher: &mut Dispatcher) {
    let store = dispatcher.store.clone();
    let mut waker = Waker::new(&store.waker_path(&dispatcher.context));
    let http = Arc::new(Http::default());
    let (sender, mut inbox) = unbounded_channel();
    let mut listeners = HashMap::new();
    let mut was_woken = true;
    let mut rescanned_at = Timestamp::default();
    loop {
        let now = clock::now();
        let rescans = rescanned_at.is_older_than(RESCAN_EVERY, now);
        if was_woken || rescans {
            was_woken = false;
            dispatcher.collect(now);
        }
        for request in dispatcher.step(now) {
            tokio::spawn(perform(Arc::new(request), http.clone(), sender.clone()));
        }
        if rescans {
            rescanned_at = now;
            resume_all(&store, Some(&dispatcher.context));
        }
        keep_listening(dispatcher, &mut listeners, &http, &sender);
        if dispatcher.is_idle() {
            return;
        }
        let mut next = tokio::select! {
            message = inbox.recv() => message,
            () = waker.wait() => { was_woken = true; None }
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
