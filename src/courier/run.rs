//! The courier's process: when it takes up its duty, and when it leaves that to another.

use std::ffi::OsString;
use std::fs::File;

use super::Dispatcher;
use super::serve::serve;
use super::watch::{Stamp, stamp};
use crate::alerts::{COURIER_COMMAND, FROM_STDIN, resume_all};
use crate::model::{ContextId, Delivery, Job, Record, Session, SessionKey, Timestamp};
use crate::platform::{self, Waker};
use crate::store::Store;
use crate::{agents, alerts, clock, focus, ui};

/// Piped couriers have one alert each, and a full disk can last. So one that is failing ends when this many
/// have started after it, or twice as many if its alert is urgent.
const MAX_LATER_COURIERS: usize = 8;

pub fn run(args: &[OsString]) -> u8 {
    let [dir, context] = args else {
        eprintln!("hookhail: the hook starts the courier by itself. Run `hookhail --help`.");
        return 1;
    };
    platform::outlive_hangups();
    let Ok(runtime) = tokio::runtime::Builder::new_current_thread().enable_all().build() else { return 1 };
    let store = Store::open(dir);
    let context = ContextId(context.to_string_lossy().into());
    report_panics(store.clone());
    let mut dispatcher = Dispatcher::new(store.clone(), context.clone(), clock::zone);
    dispatcher.watch.read_desk = Some(focus::desk);
    if dispatcher.is_piped() {
        let Ok(job) = serde_json::from_reader::<_, Job>(std::io::stdin().lock()) else { return 1 };
        dispatcher.adopt(job.name(), job);
        runtime.block_on(async { serve(&mut dispatcher, &mut Duty::new(&store, &context, None)).await });
    } else {
        runtime.block_on(serve_outbox(&mut dispatcher, &store, &context));
    }
    // A frozen desktop daemon can hold a thread for ever.
    runtime.shutdown_background();
    0
}

/// Before it exits, a courier releases its lock and scans the outbox again. If a hook has queued a job
/// meanwhile, it takes the lock back.
async fn serve_outbox(dispatcher: &mut Dispatcher, store: &Store, context: &ContextId) {
    while let Ok(Some(lock)) = store.try_lock(&context.0) {
        let mut duty = Duty::new(store, context, Some(lock));
        if store.end_heartbeat(context) {
            dispatcher.collect(clock::now());
            dispatcher.note_restart(clock::now());
        }
        serve(dispatcher, &mut duty).await;
        if duty.lock.is_some() {
            store.end_heartbeat(context);
            // Under the lock, so that whoever waits for the courier's end finds nothing written after it.
            sweep(store, clock::now());
        }
        drop(duty);
        if !dispatcher.is_idle() {
            return resume_all(store, None);
        }
        if !dispatcher.has_new_jobs() {
            return;
        }
    }
}

/// What makes this process the courier of its context.
pub(super) struct Duty {
    /// A piped courier has none.
    lock: Option<File>,
    pub waker: Waker,
    /// Of the program's file, at the start.
    program: Stamp,
    /// A piped courier's failed attempts, when it last counted the others.
    counted_at_attempt: u32,
}

impl Duty {
    fn new(store: &Store, context: &ContextId, lock: Option<File>) -> Self {
        let waker = Waker::new(&store.waker_path(context));
        Self { lock, waker, program: program_stamp(), counted_at_attempt: 0 }
    }

    /// False if the work should be left to another courier.
    pub fn goes_on(&mut self, dispatcher: &mut Dispatcher, now: Timestamp) -> bool {
        let Some(lock) = &self.lock else { return !self.is_one_too_many(dispatcher) };
        let (store, context) = (dispatcher.store.clone(), dispatcher.context.clone());
        // With the lock's file removed, the next hook starts a second courier, and both would send.
        if !store.still_holds(&context.0, lock) {
            dispatcher.collect(now);
            self.lock = if dispatcher.is_idle() { None } else { store.try_lock(&context.0).ok().flatten() };
            self.waker = Waker::new(&store.waker_path(&context));
            return self.lock.is_some();
        }
        // A newer version can read what this one cannot.
        dispatcher.leftovers.unread.is_empty() || program_stamp() == self.program
    }

    fn is_one_too_many(&mut self, dispatcher: &Dispatcher) -> bool {
        let deliveries = || dispatcher.jobs.values().flat_map(|job| &job.deliveries);
        let attempts =
            deliveries().filter_map(|delivery| delivery.retry.as_ref()).map(|retry| retry.attempts).sum();
        let is_untried = |delivery: &Delivery| delivery.is_under_way() && delivery.retry.is_none();
        if deliveries().any(is_untried)
            || std::mem::replace(&mut self.counted_at_attempt, attempts) == attempts
        {
            return false;
        }
        let most =
            if deliveries().any(Delivery::is_urgent) { 2 * MAX_LATER_COURIERS } else { MAX_LATER_COURIERS };
        let is_piped = |arguments: &[OsString]| match arguments {
            [_, command, dir, context] => {
                command == COURIER_COMMAND && *dir == dispatcher.store.dir && context == FROM_STDIN
            }
            _ => false,
        };
        let age = |pid| platform::find_process(pid).map(|process| (process.started, process.pid));
        let own = age(std::process::id());
        platform::find_by_arguments(is_piped).into_iter().filter(|pid| age(*pid) > own).count() >= most
    }
}

fn program_stamp() -> Stamp {
    stamp(&platform::own_program().ok()?)
}

pub(super) fn sweep(store: &Store, now: Timestamp) {
    let is_live = |mut session: Session| {
        agents::catch_up(&mut session, now);
        session.is_live(now)
    };
    if store.is_sweep_due(now) {
        store.sweep(is_live, now);
    }
}

/// A courier has no terminal, so a crash is written to the history and shown by the next hook.
fn report_panics(store: Store) {
    std::panic::set_hook(Box::new(move |panic| {
        let note =
            format!("the courier crashed{}, so an alert may be late. Please report it.", ui::place_of(panic));
        let now = clock::now();
        let _ = store
            .edit_failures(|failures| failures.report_loss("courier", &note, &SessionKey::default(), now));
        let id = alerts::new_alert_id(now);
        store.record(&Record { id, at: now, event: COURIER_COMMAND.into(), note, ..Record::default() });
        std::process::exit(1);
    }));
}
