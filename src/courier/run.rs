//! The courier's process: its lock, its loop, and the requests that the dispatcher asks for.

use std::collections::HashMap;
use std::ffi::OsString;
use std::sync::Arc;
use std::time::Duration;

use hookhail_channels::{Http, Receipt};
use jiff::tz::TimeZone;
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tokio::task::{AbortHandle, spawn_blocking};

use super::launch::{FROM_STDIN, resume_all};
use super::listen::Listener;
use super::{Dispatcher, Done, Errand, Job, Task};
use crate::claude::Mode;
use crate::clock::{self, SECOND};
use crate::focus;
use crate::platform::Waker;
use crate::state::State;

const LOOK_AROUND_EVERY: clock::Millis = 5 * SECOND;

enum News {
    Finished(Arc<Errand>, Done),
    ClicksEnded(Arc<Errand>),
    Answered,
}

pub fn run(args: &[OsString]) -> u8 {
    let [dir, context] = args else {
        eprintln!("hookhail: the hook starts the courier by itself. Run `hookhail --help`.");
        return 1;
    };
    let Ok(runtime) = tokio::runtime::Builder::new_current_thread().enable_all().build() else { return 1 };
    let (state, context) = (State::at(dir), context.to_string_lossy());
    let mut dispatcher = Dispatcher::new(state.clone(), &context, TimeZone::system);
    if context == FROM_STDIN {
        let Ok(job) = serde_json::from_reader::<_, Job>(std::io::stdin().lock()) else { return 1 };
        dispatcher.adopt(job.name(), job);
        runtime.block_on(serve(&mut dispatcher));
    } else {
        // Unlock, look again, relock: a hook that found the lock held has put its job there before.
        while let Ok(Some(lock)) = state.try_lock(&context) {
            runtime.block_on(serve(&mut dispatcher));
            drop(lock);
            if dispatcher.unseen_jobs().next().is_none() {
                break;
            }
        }
        if state.dir.exists() && state.is_sweep_due(clock::now()) {
            state.sweep(clock::now());
        }
    }
    // A frozen desktop daemon can hold a thread for ever.
    runtime.shutdown_background();
    0
}

async fn serve(dispatcher: &mut Dispatcher) {
    let state = dispatcher.state.clone();
    let mut waker = Waker::new(&state.bell_path(&dispatcher.context));
    let (http, (sender, mut inbox)) = (Arc::new(Http::default()), unbounded_channel());
    let mut listeners = HashMap::new();
    let (mut was_woken, mut looked_around_at) = (true, 0);
    loop {
        let now = clock::now();
        let looks_around = clock::passed(looked_around_at, LOOK_AROUND_EVERY, now);
        if std::mem::take(&mut was_woken) || looks_around {
            dispatcher.forget_removed();
            dispatcher.collect(now);
        }
        for errand in dispatcher.step(now) {
            tokio::spawn(carry(Arc::new(errand), http.clone(), sender.clone()));
        }
        if looks_around {
            looked_around_at = now;
            resume_all(&state, &dispatcher.context);
        }
        keep_listening(dispatcher, &mut listeners, &http, &sender);
        if dispatcher.is_idle() {
            return;
        }
        let mut news = tokio::select! {
            news = inbox.recv() => news,
            () = waker.wait() => { was_woken = true; None }
            () = tokio::time::sleep(Duration::from_millis(dispatcher.next_step_in())) => None,
        };
        while let Some(one) = news {
            match one {
                News::Finished(errand, done) => dispatcher.finish(&errand, &done, clock::now()),
                News::ClicksEnded(errand) => dispatcher.clicks_ended(&errand),
                News::Answered => {}
            }
            news = inbox.try_recv().ok();
        }
    }
}

async fn carry(errand: Arc<Errand>, http: Arc<Http>, news: UnboundedSender<News>) {
    let Errand { connection, alert, task, .. } = &*errand;
    let session = errand.session.clone().filter(|session| session.mode == Mode::Interactive);
    let result = match task {
        Task::Withdraw { receipt, outcome } => match connection.withdrawer() {
            Some(channel) => {
                channel.withdraw(alert, receipt, outcome, &http).await.map(|()| Receipt::default())
            }
            None => Ok(Receipt::default()),
        },
        Task::Send => {
            if let Some(session) = session.clone()
                && spawn_blocking(move || focus::is_watched(&session, clock::now())).await.unwrap_or(false)
            {
                return drop(news.send(News::Finished(errand, Done::Watched)));
            }
            connection.send(alert, &http).await
        }
    };
    let _ =
        news.send(News::Finished(errand.clone(), result.clone().map_or_else(Done::Failed, Done::Succeeded)));
    if let (Task::Send, Ok(receipt), Some(session)) = (task, result, session) {
        if let Some(clicks) = connection.clicks()
            && clicks.clicked(&receipt).await
        {
            let _ = spawn_blocking(move || focus::go_to(&session)).await;
        }
        let _ = news.send(News::ClicksEnded(errand));
    }
}

/// Keeps one listener for each stream that has buttons out, and no other.
fn keep_listening(
    dispatcher: &mut Dispatcher,
    listeners: &mut HashMap<String, AbortHandle>,
    http: &Arc<Http>,
    news: &UnboundedSender<News>,
) {
    let mut unneeded = std::mem::take(listeners);
    for (channel, connection, since) in dispatcher.offers() {
        let Some(stream) = connection.listener().map(|listener| listener.stream_name()) else { continue };
        listeners.entry(stream.clone()).or_insert_with(|| {
            unneeded.remove(&stream).unwrap_or_else(|| {
                let listener =
                    Listener { state: dispatcher.state.clone(), http: http.clone(), channel, connection };
                let news = news.clone();
                tokio::spawn(listener.run(stream, since, move || drop(news.send(News::Answered))))
                    .abort_handle()
            })
        });
    }
    unneeded.values().for_each(AbortHandle::abort);
}
