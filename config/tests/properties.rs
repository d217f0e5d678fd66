//! Seeded properties of the matcher and quiet hours.

use hookhail_config::{Matcher, Occurrence, On, QuietHours};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

const NAME: &str = "[A-Za-z][A-Za-z0-9_-]{0,8}";

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_list_matches_its_own_names_and_no_longer_one(names in prop::collection::vec(NAME, 1..5), gap in "\\||, | \\| ") {
        let matcher = Matcher::parse(&names.join(&gap)).unwrap();
        for name in &names {
            let (longer, too_long) = (format!("{name}{}", "x".repeat(9)), format!("{}{name}", "x".repeat(9)));
            prop_assert!(matcher.matches(name) && !matcher.matches(&longer) && !matcher.matches(&too_long));
        }
    }

    #[test]
    fn a_regex_is_unanchored_unless_it_says_otherwise(before in NAME, name in NAME) {
        let (subject, pattern) = (format!("0{before}{name}"), regex_lite::escape(&name));
        let [loose, anchored] = [format!("{pattern}.*"), format!("^{pattern}")].map(|text| Matcher::parse(&text).unwrap());
        prop_assert!(loose.matches(&subject) && !anchored.matches(&subject) && anchored.matches(&name));
    }

    #[test]
    fn any_matcher_is_refused_or_keeps_to_its_event_and_its_meaning(text in "[a-c|,.*^$()\\[\\]\\\\ :한]{0,8}", subject in "[a-c한]{0,3}") {
        if let Ok([entry @ On::Event { matcher, .. }]) = On::parse(&format!("PostToolUse:{text}")).as_deref() {
            let on = |event: &str| entry.matches(&Occurrence { names: vec![(event.into(), subject.clone())], word: None, by_default: true });
            prop_assert!(!on("PreToolUse"));
            prop_assert_eq!(Matcher::parse(&matcher.source()).unwrap().matches(&subject), on("PostToolUse"));
        }
    }

    #[test]
    fn quiet_hours_last_from_their_start_to_their_end(start in 0u16..1440, length in 1u16..1440) {
        let end = (start + length) % 1440;
        let hours = QuietHours::try_from(format!("{}:{:02} - {}:{:02}", start / 60, start % 60, end / 60, end % 60)).unwrap();
        prop_assert!((0..1440).all(|after| hours.contains((start + after) % 1440) == (after < length)));
    }
}
