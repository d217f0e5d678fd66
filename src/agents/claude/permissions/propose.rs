//! From past prompts to the narrowest rules that would have spared them.

use std::collections::BTreeMap;

use super::{Prompt, Rule};
use crate::policy::danger;

/// Rules for what was approved at least `least` times and never denied.
pub fn learn(prompts: &[Prompt], least: usize) -> Vec<Rule> {
    let mut approvals: BTreeMap<&Rule, usize> = BTreeMap::new();
    for prompt in prompts.iter().filter(|prompt| prompt.approved) {
        let mut needs: Vec<_> = prompt.lessons.iter().collect();
        needs.sort();
        needs.dedup();
        for need in needs {
            *approvals.entry(need).or_default() += 1;
        }
    }
    // A dangerous prompt asks whatever the rules, so its denial says nothing of its other parts.
    let denials = prompts.iter().filter(|prompt| !prompt.approved && !prompt.is_dangerous);
    let denied: Vec<_> = denials.flat_map(|prompt| &prompt.needs).collect();
    let is_fit = |rule: &Rule, count: usize| {
        count >= least
            && rule.can_be_written()
            && !may_match_danger(rule)
            && !denied.iter().any(|need| rule.covers(need))
    };

    let mut families: BTreeMap<Rule, (Rule, usize)> = BTreeMap::new();
    for (need, count) in &approvals {
        let Some(family) = need.family().filter(Rule::can_be_written) else { continue };
        let (rule, total) = families.entry(family).or_insert_with(|| ((*need).clone(), 0));
        (*rule, *total) = (rule.joined(need), *total + count);
    }
    let wide: Vec<_> =
        families.into_values().filter(|(rule, total)| is_fit(rule, *total)).map(|(rule, _)| rule).collect();
    let exact =
        approvals.into_iter().filter(|(need, count)| is_fit(need, *count)).map(|(need, _)| need.clone());
    let exact: Vec<_> = exact.filter(|need| !wide.iter().any(|rule| rule.covers(need))).collect();
    [wide, exact].concat()
}

/// Whether more arguments could turn the rule's command into a marked one.
fn may_match_danger(rule: &Rule) -> bool {
    let Rule::CommandsFrom(words) = rule else { return false };
    words.split_first().is_none_or(|(program, arguments)| {
        danger::patterns().any(|(_, pattern)| pattern.names(program, arguments))
    })
}

/// How many prompts all of `rules` together would have spared, of those that needed one of `counted`.
pub fn spared(prompts: &[Prompt], rules: &[Rule], counted: &[Rule]) -> usize {
    let allows = |rules: &[Rule], need| rules.iter().any(|rule| rule.covers(need));
    let concerned = prompts
        .iter()
        .filter(|prompt| prompt.can_be_spared && prompt.needs.iter().any(|need| allows(counted, need)));
    concerned.filter(|prompt| prompt.needs.iter().all(|need| allows(rules, need))).count()
}
