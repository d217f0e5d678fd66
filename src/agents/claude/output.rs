//! What a hook says to Claude Code: nothing, or one JSON object.

use serde_json::{Map, Value, json};

use crate::model::{Call, CallKind, Decision, Reply};

pub fn render(reply: &Reply, call: Option<&Call>) -> Option<String> {
    let mut object = Map::new();
    if !reply.messages.is_empty() {
        object.insert("systemMessage".into(), reply.message_text().into());
    }
    if !reply.terminal_sequence.is_empty() {
        object.insert("terminalSequence".into(), reply.terminal_sequence.as_str().into());
    }
    if let Some(decision) = reply.decision.as_ref().and_then(|decision| render_decision(decision, call)) {
        object.insert("hookSpecificOutput".into(), decision);
    }
    (!object.is_empty()).then(|| Value::Object(object).to_string())
}

fn render_decision(decision: &Decision, call: Option<&Call>) -> Option<Value> {
    let answer = match (decision, call.map(|call| &call.kind)) {
        (Decision::Refuse { reason }, _) => {
            return Some(json!({
                "hookEventName": "PreToolUse",
                "permissionDecision": "deny",
                "permissionDecisionReason": reason,
            }));
        }
        (_, None) => return None,
        // A denial never interrupts, as a late interrupt would abort a command that was approved at the desk.
        (Decision::Deny { message }, _) => json!({ "behavior": "deny", "message": message }),
        // Claude Code ignores the answer to a plan or a question unless its input is given back.
        (Decision::Allow, Some(CallKind::Plan { .. })) => {
            json!({ "behavior": "allow", "updatedInput": call?.input.whole() })
        }
        (Decision::Allow, _) => json!({ "behavior": "allow" }),
        (Decision::Answer(answers), Some(CallKind::Question(questions))) => {
            let mut input = call?.input.whole();
            input["answers"] = json!({});
            for (question, chosen) in questions.iter().zip(answers) {
                input["answers"][&question.text] = chosen.words(question).join(", ").into();
            }
            json!({ "behavior": "allow", "updatedInput": input })
        }
        (Decision::Answer(_), _) => return None,
    };
    Some(json!({ "hookEventName": "PermissionRequest", "decision": answer }))
}
