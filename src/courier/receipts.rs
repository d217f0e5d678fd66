//! Follows each reply into its session, and notes what its writer must be told: queued, started or refused.

use super::answers::refusal_text;
use crate::agents;
use crate::model::{Entry, Instruction, InstructionState, Order, Outcome, Record, SessionKey, Timestamp};
use crate::store::Store;

pub(super) fn follow(store: &Store, stream: &str, key: &SessionKey, now: Timestamp) {
    let read = store.try_edit_session(key, |session| {
        let activity = agents::catch_up(session, now).map(|status| status.activity);
        session.give_up_instructions(agents::takes_prompts(session, store), activity, now);
        session.instructions.clone()
    });
    let Ok(instructions) = read else { return };
    let mut instructions = instructions.unwrap_or_default();
    instructions.retain(|instruction| instruction.sender.stream == stream);
    let _ = store.edit_inbox(stream, |inbox| {
        for instruction in &instructions {
            let Some((outcome, text)) = news_of(instruction, now) else { continue };
            if inbox.hear(&format!("{} {text}", instruction.id)) {
                let sender = &instruction.sender;
                inbox.owe(&sender.reply_to, outcome == Outcome::Answered, text.clone());
                store.record(&Record::step(
                    &sender.alert_id,
                    Entry::new(&sender.channel, outcome, text),
                    now,
                ));
            }
        }
        if !instructions.iter().any(Instruction::is_pending) {
            inbox.following.retain(|followed| followed != key);
        }
    });
}

/// `None` while there is nothing to say.
fn news_of(instruction: &Instruction, now: Timestamp) -> Option<(Outcome, String)> {
    let title = &instruction.sender.title;
    let text = match &instruction.state {
        InstructionState::Refused(reason) => return Some((Outcome::Ignored, refusal_text(reason))),
        InstructionState::Done if instruction.order == Order::Stop => {
            format!("Stopped the turn after: {title}")
        }
        InstructionState::Done => format!("Started, in reply to: {title}"),
        _ if instruction.is_queued(now) => {
            format!("Queued, as the session is busy. It is in reply to: {title}")
        }
        _ => return None,
    };
    Some((Outcome::Answered, text))
}
