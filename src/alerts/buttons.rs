//! How a wait can be answered from afar, and the messages that offer that on one channel.

use hookhail_channels::passage::plain_text;
use hookhail_channels::text::{Limit, cut, one_line, spell_out};
use hookhail_channels::{Abilities, Alert, Choice, Connection, Kind, Offer, Passage, Replies, Sign};
use hookhail_config::Masker;

use super::describe_call::ask;
use super::parts;
use super::request::{Request, TOO_LONG, is_invisible, whole_request};
use crate::model::{Action, Button, Call, CallKind, Collected, Notice, Offering, SessionKey, Token};
use crate::policy::Site;

/// Parts that are smaller than this are too many to read.
const SMALLEST_ROOM: usize = 400;

pub struct Buttons {
    session: SessionKey,
    /// What the session must remember to take an answer.
    pub offering: Offering,
    subject: Subject,
}

enum Subject {
    /// A call or a plan. Its first button allows, and its second denies.
    Request(Result<Request, &'static str>),
    /// The passages of each question.
    Questions(Vec<Vec<Passage>>),
    /// The end of a turn. Its buttons are set replies, for a service that takes no text.
    TurnEnd,
}

impl Buttons {
    /// `None` if nothing can answer this call from afar.
    pub fn for_call(
        call: &Call,
        notice: &Notice,
        session: SessionKey,
        site: &Site,
        masker: &Masker,
    ) -> Option<Self> {
        let CallKind::Question(questions) = &call.kind else {
            let is_plan = notice.kind == Kind::Plan;
            let buttons = vec![
                button(if is_plan { "Approve" } else { "Allow" }, Sign::Yes, Action::Allow),
                button(if is_plan { "Keep planning" } else { "Deny" }, Sign::No, Action::Deny),
            ];
            let request =
                if notice.is_dangerous { Err("it is dangerous") } else { whole_request(call, site, masker) };
            return Self::new(session, buttons, Subject::Request(request));
        };
        let mut buttons = Vec::new();
        for (index, question) in questions.iter().enumerate() {
            for (option, number) in question.options.iter().zip(1..) {
                let label = spell_out(&one_line(&masker.mask(&option.label)), is_invisible);
                let action = Action::Pick { question: index, option: usize::from(number) - 1 };
                buttons.push(button(&cut(&label, Limit::Chars(40)), Sign::Number(number), action));
            }
            if question.allows_several {
                buttons.push(button("Submit", Sign::Submit, Action::Submit { question: index }));
            }
        }
        let passages = questions.iter().map(|question| ask(question, masker)).collect();
        let mut all = Self::new(session, buttons, Subject::Questions(passages))?;
        for question in questions {
            all.offering
                .questions
                .push(Collected { allows_several: question.allows_several, ..Collected::default() });
        }
        (!questions.is_empty()).then_some(all)
    }

    pub fn for_turn_end(notice: &Notice, session: SessionKey) -> Option<Self> {
        let has_options = notice.passages.iter().any(|passage| matches!(passage, Passage::Item(_)));
        let buttons = if notice.kind == Kind::Failed {
            vec![button("Continue", Sign::Yes, Action::Prompt)]
        } else if notice.asks && !has_options {
            vec![button("Yes", Sign::Yes, Action::Prompt), button("No", Sign::No, Action::Prompt)]
        } else {
            Vec::new()
        };
        Self::new(session, buttons, Subject::TurnEnd)
    }

    fn new(session: SessionKey, buttons: Vec<Button>, subject: Subject) -> Option<Self> {
        let nonce = format!("{:016x}{:08x}", getrandom::u64().ok()?, getrandom::u32().ok()?);
        Some(Self { session, offering: Offering { nonce, buttons, ..Offering::default() }, subject })
    }

    /// `messages` are the alert as a channel would get it, and the result is what this one gets.
    pub(super) fn offer(
        &self,
        mut messages: Vec<Alert>,
        connection: &Connection,
        shows_content: bool,
    ) -> Vec<Alert> {
        let Some(listener) = connection.listener() else { return messages };
        let abilities = listener.abilities();
        let first = messages[0].clone();
        match &self.subject {
            Subject::TurnEnd => {
                let is_understood = shows_content || first.kind == Kind::Failed;
                if abilities.replies == Replies::Fixed && is_understood {
                    self.add_choices(&mut messages, |_| true);
                }
            }
            Subject::Questions(_) if !shows_content => return messages,
            Subject::Questions(questions) => messages = self.ask(questions, first, abilities),
            Subject::Request(_) if !abilities.answers => {}
            Subject::Request(request) => {
                let shows_whole = |text: &str| {
                    let offer = Offer { request: text.into(), choices: self.choices(|_| true) };
                    text.len() <= Offer::MAX_REQUEST_BYTES && listener.shows_whole(&first, &offer)
                };
                let whole = match request {
                    _ if !shows_content => Err("the request is not shown"),
                    Ok(request) => {
                        show(request, &first, connection.spec.body_room, shows_whole).ok_or(TOO_LONG)
                    }
                    Err(why) => Err(*why),
                };
                messages = whole.clone().unwrap_or(messages);
                if let (Err(why), Some(last)) = (&whole, messages.last_mut()) {
                    last.notes
                        .insert(0, format!("{} only at the terminal: {why}", self.offering.buttons[0].label));
                    put_command_first(last);
                }
                self.add_choices(&mut messages, |action| whole.is_ok() || action == Action::Deny);
            }
        }
        for message in &mut messages {
            message.takes_reply = abilities.replies == Replies::Text;
        }
        messages
    }

    /// Each question is a message of its own, so that a reply or a reaction is clearly for one of them.
    fn ask(&self, questions: &[Vec<Passage>], mut alert: Alert, abilities: Abilities) -> Vec<Alert> {
        let of_question = |index| {
            self.choices(|action| matches!(action, Action::Pick { question, .. } | Action::Submit { question } if question == index))
        };
        // A multiple choice cannot be handed in without its last button, and no question can be left out.
        let lacks_room = |index: usize| {
            let choices = of_question(index).len();
            choices == 0
                || (self.offering.questions[index].allows_several && choices > abilities.most_buttons)
        };
        let has_buttons = abilities.answers && !(0..questions.len()).any(lacks_room);
        if !has_buttons && abilities.replies != Replies::Text {
            alert.notes.extend(
                abilities.answers.then(|| "no buttons, as this choice needs more than fit here".into()),
            );
            return vec![alert];
        }
        let mut messages = Vec::new();
        for (index, passages) in questions.iter().enumerate() {
            let offer = has_buttons.then(|| Offer { request: String::new(), choices: of_question(index) });
            messages.push(Alert { passages: passages.clone(), offer, ..alert.clone() });
        }
        messages
    }

    fn choices(&self, is_wanted: impl Fn(Action) -> bool) -> Vec<Choice> {
        let mut choices = Vec::new();
        for (choice, button) in
            self.offering.buttons.iter().enumerate().filter(|(_, one)| is_wanted(one.action))
        {
            let token = Token { session: self.session.clone(), nonce: self.offering.nonce.clone(), choice };
            choices.push(Choice { label: button.label.clone(), token: token.to_string(), sign: button.sign });
        }
        choices
    }

    /// The buttons go on the last message, which is sent only once the others have arrived.
    fn add_choices(&self, messages: &mut [Alert], is_wanted: impl Fn(Action) -> bool) {
        let choices = self.choices(is_wanted);
        if let Some(last) = messages.last_mut().filter(|_| !choices.is_empty()) {
            last.offer.get_or_insert(Offer { request: String::new(), choices: Vec::new() }).choices = choices;
        }
    }
}

fn button(label: &str, sign: Sign, action: Action) -> Button {
    Button { label: label.into(), sign, action }
}

/// The messages that show all of the request. `None` if five cannot.
fn show(
    request: &Request,
    alert: &Alert,
    mut room: usize,
    shows_whole: impl Fn(&str) -> bool,
) -> Option<Vec<Alert>> {
    let literal = |text: &str| Alert {
        offer: Some(Offer { request: text.into(), choices: Vec::new() }),
        ..alert.clone()
    };
    let passages = match request {
        Request::Literal { text, .. } if shows_whole(text) => return Some(vec![literal(text)]),
        Request::Literal { may_split: false, .. } => return None,
        Request::Literal { text, .. } => vec![Passage::Code(text.clone())],
        Request::Plan(passages) => passages.clone(),
    };
    while room >= SMALLEST_ROOM {
        let split = parts::split(passages.clone(), room);
        if split.is_cut {
            break;
        }
        if split.parts.iter().all(|part| shows_whole(&plain_text(part))) {
            let message = |passages: Vec<Passage>| match request {
                Request::Literal { .. } => literal(&plain_text(&passages)),
                Request::Plan(_) => Alert { passages, is_whole: true, ..alert.clone() },
            };
            return Some(split.parts.into_iter().map(message).collect());
        }
        room = room * 9 / 10;
    }
    None
}

/// The model writes a command's description, so whoever decides on the command must see the command first.
/// A marked part, which has more than one span, stays above it.
fn put_command_first(alert: &mut Alert) {
    if let Some(command @ 1..) = alert.passages.iter().position(Passage::is_code)
        && alert.passages[command - 1].spans().len() == 1
    {
        alert.passages.swap(command - 1, command);
    }
}
