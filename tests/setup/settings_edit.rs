//! Properties of the settings edit, over generated settings.

use hookhail::agents::claude::settings::{
    Form, SettingsFile, base_needs, empty_places, register, unregister,
};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Map, Value, json};

fn object(entries: Vec<(String, Value)>) -> Value {
    Value::Object(entries.into_iter().collect())
}

fn any_json() -> impl Strategy<Value = Value> {
    let leaf =
        prop_oneof![Just(Value::Null), any::<i64>().prop_map(Value::from), ".{0,8}".prop_map(Value::from)];
    leaf.prop_recursive(3, 12, 3, |inner| {
        prop_oneof![
            vec(inner.clone(), 0..3).prop_map(Value::from),
            vec((".{0,3}", inner), 0..3).prop_map(object)
        ]
    })
}

fn settings() -> impl Strategy<Value = Map<String, Value>> {
    let handler = "(beep|hookhail log|echo 'x|hookhail-old hook|a && hookhail hook)"
        .prop_map(|command| json!({ "type": "command", "command": command }));
    let group = prop_oneof![vec(handler, 0..3).prop_map(|hooks| json!({ "hooks": hooks })), any_json()];
    let event = ("(Stop|Notification|PreToolUse|Future)", vec(group, 0..3).prop_map(Value::from));
    let hooks = vec(event, 0..4).prop_map(|events| ("hooks".to_owned(), object(events)));
    vec(prop_oneof![hooks, ("[a-z]{1,4}", any_json())], 0..5).prop_map(Map::from_iter)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 128, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_installs_equal_the_last_and_uninstall_undoes_them(before in settings(), program in "/[^\0]{1,12}/hookhail") {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("settings.json");
        let original = serde_json::to_string_pretty(&before).unwrap();
        std::fs::write(&path, &original).unwrap();
        let edit = |change: &dyn Fn(&mut Map<String, Value>)| {
            let mut file = SettingsFile::open(path.clone()).unwrap();
            change(&mut file.settings);
            file.save().unwrap();
            std::fs::read_to_string(&path).unwrap()
        };
        let kept = empty_places(&before);
        let install = |form: Form| edit(&|settings| register(settings, &base_needs(), &form, &kept).unwrap());

        let once = install(Form::Exec(program.clone()));
        install(Form::Shared);
        install(Form::Shell(program.clone()));
        prop_assert_eq!(install(Form::Exec(program)), once);
        prop_assert_eq!(edit(&|settings| unregister(settings, &kept)), original);
    }
}
