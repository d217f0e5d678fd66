//! The desktop channel with dunst, on a session bus and an X server of the test's own.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use hookhail_channels::{Alert, Connection, Http, Receipt, Severity, Urgency};
use serde_json::{Value, json};

use crate::fixture::{alert, in_home, install_script, isolated, open, read_home};
use crate::server::wait_until;
use crate::{Running, output, program};

const DUNSTRC: &str = "[global]\nmarkup = full";

struct Session {
    display: String,
    _servers: [Running; 2],
}

impl Session {
    fn start() -> Self {
        // With no service folders, nothing starts by itself.
        let config = format!(
            "<busconfig><type>session</type><listen>unix:path={}</listen><auth>EXTERNAL</auth>\
             <policy context='default'><allow own='*'/><allow send_destination='*'/>\
             <allow receive_sender='*'/></policy></busconfig>",
            in_home("bus").display()
        );
        std::fs::write(in_home("bus.conf"), config).unwrap();
        std::fs::write(in_home("dunstrc"), DUNSTRC).unwrap();
        let started = |name: &str, arguments: &str| {
            let mut server = Running::start(program(name).args(arguments.split(' ')).stdout(Stdio::piped()));
            let ready = BufReader::new(server.0.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
            (server, ready)
        };
        let (bus, _) = started("dbus-daemon", "--config-file=bus.conf --nofork --print-address");
        let (screen, number) = started("Xvfb", "-displayfd 1 -screen 0 640x420x24 -nolisten tcp -noreset");
        Self { display: format!(":{number}"), _servers: [bus, screen] }
    }

    fn start_dunst(&self) -> Running {
        let dunst =
            Running::start(program("dunst").args(["-config", "dunstrc"]).env("DISPLAY", &self.display));
        wait_until("dunst", || program("dunstctl").arg("is-paused").output().unwrap().status.success());
        dunst
    }
}

fn dunstctl(arguments: &str) -> String {
    output(program("dunstctl").args(arguments.split(' ')))
}

fn wait_for_displayed(count: usize) {
    wait_until("the count of notifications", || dunstctl("count displayed") == count.to_string());
}

fn desktop() -> Connection {
    open("desktop", json!({}))
}

async fn withdraw(desktop: &Connection, sent: &Receipt, http: &Http) {
    desktop.withdrawer().unwrap().withdraw(&alert(), sent, "Answered", http).await.unwrap();
}

#[test]
#[ignore = "needs dunst"]
fn an_alert_is_shown_escaped_and_closed_by_its_sender_or_a_successor() {
    isolated(async |http| {
        let session = Session::start();
        assert!(desktop().send(&alert(), http).await.unwrap_err().cure.contains("dunst"));
        let _dunst = session.start_dunst();
        desktop().check(http).await.unwrap();

        let sender = desktop();
        for closer in [&sender, &desktop()] {
            let sent = sender.send(&alert(), http).await.unwrap();
            wait_for_displayed(1);
            withdraw(closer, &sent, http).await;
            wait_for_displayed(0);
            withdraw(closer, &sent, http).await;
        }
        let history: Value = serde_json::from_str(&dunstctl("history")).unwrap();
        let body = history["data"][0][0]["body"]["data"].as_str().unwrap();
        assert!(body.starts_with("sort &lt;in.txt &gt;out.txt &amp;&amp; echo done\n"), "{body}");
    });
}

#[test]
#[ignore = "needs dunst"]
fn an_id_from_before_a_restart_closes_nothing() {
    isolated(async |http| {
        let session = Session::start();
        let (dunst, desktop) = (session.start_dunst(), desktop());
        let stale = desktop.send(&alert(), http).await.unwrap();
        drop(dunst);
        let _dunst = session.start_dunst();
        let fresh = desktop.send(&alert(), http).await.unwrap();
        assert_eq!(stale.message.rsplit('/').next(), fresh.message.rsplit('/').next());
        withdraw(&desktop, &stale, http).await;
        assert_eq!(dunstctl("count displayed"), "1");
    });
}

#[test]
#[ignore = "needs dunst"]
fn a_click_is_told_from_a_dismissal_and_from_the_end_of_the_session() {
    isolated(async |http| {
        let session = Session::start();
        let (_dunst, desktop) = (session.start_dunst(), desktop());
        for (gesture, is_click) in [("action 0", true), ("close", false)] {
            dunstctl("close-all");
            let sent = desktop.send(&alert(), http).await.unwrap();
            // Before anyone waits for it, as a busy courier would have it.
            let person = move || {
                wait_for_displayed(1);
                dunstctl(gesture)
            };
            tokio::task::spawn_blocking(person).await.unwrap();
            assert_eq!(desktop.clicks().unwrap().clicked(&sent).await, is_click, "{gesture}");
        }
        let sent = desktop.send(&alert(), http).await.unwrap();
        tokio::task::spawn_blocking(|| wait_for_displayed(1)).await.unwrap();
        drop(session);
        assert!(!desktop.clicks().unwrap().clicked(&sent).await);
    });
}

#[test]
#[ignore = "needs dunst"]
fn a_frozen_daemon_is_a_permanent_failure() {
    isolated(async |http| {
        let session = Session::start();
        let dunst = session.start_dunst();
        let process = rustix::process::Pid::from_child(&dunst.0);
        rustix::process::kill_process(process, rustix::process::Signal::STOP).unwrap();
        let failure = desktop().send(&alert(), http).await.unwrap_err();
        assert!(failure.severity == Severity::Permanent && failure.cause.contains("does not answer"));
    });
}

#[test]
#[ignore = "needs dunst"]
fn a_player_makes_the_sound_unless_the_alert_is_silent_or_dunst_is_paused() {
    isolated(async |http| {
        let session = Session::start();
        let _dunst = session.start_dunst();
        install_script("canberra-gtk-play", r#"echo "$@" >>~/played"#);
        desktop().send(&Alert { quiet: true, ..alert() }, http).await.unwrap();
        dunstctl("set-paused true");
        desktop().send(&alert(), http).await.unwrap();
        dunstctl("set-paused false");
        desktop().send(&Alert { urgency: Urgency::Normal, ..alert() }, http).await.unwrap();
        wait_until("the sound", || read_home("played").contains("complete"));
        assert_eq!(read_home("played"), "--id=complete\n");
    });
}
