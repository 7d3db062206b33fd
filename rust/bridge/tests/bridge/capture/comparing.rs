use agentgatt::capture::{Comparison, Kind, diff, read};
use serde_json::{Value, json};

use super::{Folder, VERSION_1, run};

fn compare(changed: &str, ignored: &[Kind]) -> Comparison {
    let [a, b] = [VERSION_1, changed].map(|text| read(text.as_bytes()).unwrap());
    diff(&a, &b, ignored)
}

fn without(text: &str) -> String {
    let mut lines = Vec::from_iter(VERSION_1.lines());
    lines.remove(lines.iter().position(|line| line.contains(text)).unwrap());
    lines.join("\n")
}

#[test]
fn ids_times_the_device_s_name_and_the_order_of_members_are_ignored() {
    let change = |line: &str| {
        let mut row: Value = serde_json::from_str(&line.replace("\"sim\"", "\"arm\"")).unwrap();
        for path in [
            "id",
            "params/progressToken",
            "params/_meta/progressToken",
            "params/requestId",
        ] {
            if let Some(id) = row.pointer_mut(&format!("/message/{path}")) {
                *id = json!(id.as_u64().unwrap() + 5);
            }
        }
        (row["t"], row["run"]) = (json!(77), json!("other"));
        row.sort_all_objects();
        format!("{row}\n")
    };
    let found = compare(&String::from_iter(VERSION_1.lines().map(change)), &[]);
    assert_eq!(found.count, 0, "{found:?}");
    assert!(found.compared[0] > 20);
}

#[test]
fn each_change_is_found_and_named() {
    let call = "tools/call motor.step.move";
    let changed = |old, new| VERSION_1.replacen(old, new, 1);
    let cases = [
        (
            changed("\"steps\":250", "\"steps\":251"),
            call.into(),
            "/params/arguments/steps",
        ),
        (
            changed("\"text\":\"Moved", "\"text\":\"Slid"),
            format!("reply to {call}"),
            "/result/content/0/text",
        ),
        (
            changed("-32800", "-32002"),
            format!("reply to {call}"),
            "/error/code",
        ),
        (
            changed("\"total\":250", "\"total\":9"),
            format!("progress of {call}"),
            "/params/total",
        ),
        (
            changed("\"level\":\"notice\"", "\"level\":\"error\""),
            "event".into(),
            "/params/level",
        ),
        (
            without("notifications/cancelled"),
            format!("cancellation of {call}"),
            "",
        ),
        (
            without("\"refused\""),
            "refusal of tools/call sys_reboot".into(),
            "",
        ),
    ];
    for (text, what, path) in cases {
        let found = compare(&text, &[]);
        let named = Vec::from_iter(found.differences.iter().map(|one| (&one.what, &*one.path)));
        assert_eq!(named, [(&what, path)]);
    }
}

#[test]
fn an_argument_called_id_is_no_id() {
    let [a, b] = ["\"id\":1", "\"id\":2"].map(|id| VERSION_1.replace("\"steps\":250", id));
    let [a, b] = [a, b].map(|text| read(text.as_bytes()).unwrap());
    assert_eq!(
        diff(&a, &b, &[]).differences[0].path,
        "/params/arguments/id"
    );
}

#[test]
fn progress_and_events_are_ignored_only_on_request() {
    for (row, kind, other) in [
        ("notifications/progress", Kind::Progress, Kind::Events),
        ("notifications/message", Kind::Events, Kind::Progress),
    ] {
        let counts = [kind, other].map(|ignored| compare(&without(row), &[ignored]).count);
        assert_eq!(counts, [0, 1]);
    }
}

#[tokio::test]
async fn the_status_is_0_for_the_same_and_1_for_different() {
    let folder = Folder::new();
    let a = folder.file("a", VERSION_1);
    let b = folder.file(
        "b",
        VERSION_1.replace("\"steps\":250", "\"steps\":\"\\u001b[2J\""),
    );
    assert_eq!(run(format!("diff {a} {a}")).await.0, 0);
    let (status, report, _) = run(format!("diff {a} {b}")).await;
    let line = 1 + VERSION_1
        .lines()
        .position(|row| row.contains("\"steps\":250"))
        .unwrap();
    let expected = format!(
        "sim: tools/call motor.step.move, at /params/arguments/steps\n  {a}:{line}: 250\n  \
         {b}:{line}: \"\\u001b[2J\"\n1 difference\n"
    );
    assert_eq!((status, report), (1, expected));
    let json: Value = serde_json::from_str(&run(format!("diff {a} {b} --json")).await.1).unwrap();
    assert_eq!((&json["same"], &json["count"]), (&json!(false), &json!(1)));
}
