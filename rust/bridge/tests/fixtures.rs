//! The bridge against C firmware that has templates and asks questions.

use std::{process::Stdio, time::Duration};

use agentgatt::{
    address::Address,
    conversation::{Abilities, Caller, Conversation, Step},
    device::Device,
    events::Events,
    link::{self, bluetooth::Trust},
};
use agentgatt_fixtures::suite_firmware;
use serde_json::json;
use tokio::{io::AsyncWriteExt, net::TcpListener, process::Command};

/// The name of a device that takes one link.
async fn firmware() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let device = format!("tcp:{}", listener.local_addr().unwrap());
    tokio::spawn(async move { suite_firmware.serve(listener.accept().await?.0).await });
    device
}

/// The exit status, and all that `agentgatt VERB DEVICE ARGUMENTS` printed with `typed` as input.
async fn run(verb: &str, arguments: &[&str], typed: &str) -> (i32, String) {
    let device = firmware().await;
    let cache = tempfile::tempdir().unwrap();
    let mut child = Command::new(env!("CARGO_BIN_EXE_agentgatt"))
        .args([verb, &device])
        .args(arguments)
        .env("AGENTGATT_CACHE_DIR", cache.path())
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    // A command that reads nothing may have ended already.
    let _ = child
        .stdin
        .take()
        .unwrap()
        .write_all(typed.as_bytes())
        .await;
    let output = child.wait_with_output().await.unwrap();
    let printed = String::from_utf8([output.stderr, output.stdout].concat()).unwrap();
    (output.status.code().unwrap(), printed)
}

#[tokio::test]
async fn a_template_is_listed_and_is_read_once_it_is_filled_in() {
    let template = "test://template/{id}/data";
    let (_, listed) = run("list", &[], "").await;
    assert!(listed.contains(&format!("Resource templates\n  {template}")));
    let read = run("read", &["test://template/7/data"], "").await;
    assert_eq!(read, (0, "{\"id\":\"7\"}\n".into()));
    for (uri, why) in [
        (template, "is a template"),
        ("test://none", "unknown resource"),
    ] {
        let (status, printed) = run("read", &[uri], "").await;
        assert!(status == 2 && printed.contains(why), "{printed}");
    }
}

#[tokio::test]
async fn a_person_fills_in_a_form_and_only_a_yes_is_consent() {
    let (two_rounds, choices) = (
        "test_input_required_result_multi_round",
        "test_elicitation_sep1330_enums",
    );
    let cases: [(&[&str], _, _, _); 7] = [
        (
            &[two_rounds, "--ask"],
            "y\nAda\nyes\n\nteal\n",
            0,
            "The colour is teal",
        ),
        (
            &[choices, "--ask"],
            "y\n\nLow\nvalue2\n\n\n\n",
            0,
            "The choice is value2",
        ),
        (
            &["test_elicitation_sep1034_defaults", "--ask"],
            "y\n\n\n\n\n\n",
            0,
            "The name is John Doe",
        ),
        (&[two_rounds, "--ask"], "\n", 1, "refused"),
        (&[two_rounds, "--ask"], "y\n", 1, "refused"),
        (&[two_rounds], "y\nAda\n", 1, "with --ask"),
        (
            &["test_missing_capability", "--ask"],
            "y\n",
            1,
            "needs sampling",
        ),
    ];
    for (arguments, typed, expected, words) in cases {
        let (status, printed) = run("call", arguments, typed).await;
        assert!(
            status == expected && printed.contains(words),
            "{arguments:?}: {printed}"
        );
    }
}

#[tokio::test]
async fn a_withdrawn_question_frees_its_slot_on_the_device() {
    let address: Address = firmware().await.parse().unwrap();
    let connector = link::connector(&address, Trust::Paired);
    let device = Device::start(address, connector, None, Events::default());
    let link = device.attempted().await.unwrap();
    // More than the 32 slots that a link can have.
    for _ in 0..40 {
        let caller = Caller {
            abilities: Abilities::ALL,
            progress: false,
            cancel: Default::default(),
        };
        let call = (
            "tools/call",
            json!({"name": "test_input_required_result_multiple_inputs"}),
        );
        let mut conversation =
            Conversation::start(&link, call, None, caller, Duration::from_secs(60));
        let step = conversation.next().await;
        assert!(
            matches!(&step, Step::Questions(all) if all.len() == 3),
            "{step:?}"
        );
    }
}
