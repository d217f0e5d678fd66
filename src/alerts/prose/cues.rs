//! Words that settle what layout leaves open: whether a question that is followed by more prose is put to
//! the reader, or is one that the writer goes on to answer. A question at the very end needs none of them.

/// A writer who asks why, and goes on, is about to explain.
const WHY: &str = "why warum wieso pourquoi perché waarom neden dlaczego почему зачем لماذا क्यों 왜 *なぜ *どうして *为什么 *為什麼";

/// A sentence that starts with one of these answers the question before it.
const ANSWERS: &str = "yes no not because ja nein weil oui non parce sí sì sim não porque nee evet hayır tak nie да нет \
                       потому نعم لا हाँ नहीं 네 아니요 아닙니다 はい いいえ 是的 不是 不会 不需要 不用 因为";

/// "I", "you" and "or": a question with one of these is about what to do next.
const DECIDING: &str = "i me we you your yours should shall want or ich du sie wir soll sollen oder je tu vous nous ou \
                        quieres quiere prefieres debo quer prefere você devo posso vuoi preferisci oppure ik jij wil \
                        chcesz mam czy wolisz misiniz misin mı mi mu mü mısınız musunuz я мне вы ты хотите хочешь или \
                        تريد تفضّل أم मैं आप या *我 *你 *您 *还是 *ましょうか *よろしい *ますか *どちら *시겠 *드릴까 *진행할까 *어느";

/// A recommendation or a condition: what a writer adds to a question that they leave open.
const LEAVING_OPEN: &str = "if otherwise either once until *recommend *suggest i'd i'll falls wenn sonst würde *empfehl si \
                            sinon *recommand *recomiend *recomend *consigli *polec jeśli *öner если *рекоменд *советую бы \
                            *أنصح *أقترح إذا *सुझाव *추천 *권장 *주시면 *おすすめ *推奨 *いただけ *建议 *推荐 *如果 *确认";

/// Whether the text after a question answers it.
pub fn is_answered(question: &str, next: &str) -> bool {
    let next = next.trim_start().to_lowercase();
    let first =
        next.split(|c: char| c.is_whitespace() || ".,:;!、。，،।".contains(c)).next().unwrap_or_default();
    // "No credentials are needed" answers nothing.
    let stands_alone = first.len() > 3 || !next[first.len()..].starts_with(' ');
    asks_why(question) || (stands_alone && ANSWERS.split(' ').any(|answer| answer == first))
}

pub fn asks_why(question: &str) -> bool {
    has_any(question, WHY) || ["por qué", "por que"].iter().any(|why| question.to_lowercase().contains(why))
}

pub fn asks_for_decision(question: &str) -> bool {
    has_any(question, DECIDING)
}

pub fn leaves_open(remark: &str) -> bool {
    has_any(remark, LEAVING_OPEN)
}

/// A cue with `*` may stand within a word, as in scripts that have no spaces.
fn has_any(text: &str, cues: &str) -> bool {
    let text = text.to_lowercase().replace('’', "'");
    let words = || {
        text.split(|c: char| {
            c.is_whitespace() || (c.is_ascii_punctuation() && c != '\'') || "¿؟।".contains(c)
        })
    };
    cues.split(' ').any(|cue| match cue.strip_prefix('*') {
        Some(part) => text.contains(part),
        None => words().any(|word| word == cue),
    })
}
