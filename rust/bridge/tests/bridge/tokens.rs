//! `agentgatt token`, and `serve` with its files.

use std::{
    fs,
    os::unix::{fs::PermissionsExt, process::CommandExt},
    process::Command,
    time::SystemTime,
};

use agentgatt::access::{Key, secret};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{
    agent::{initialize_params, text_of},
    command::{Run, json_of, next_line, start},
    web::{self, bearing, status},
};

/// A folder with the files `key` and `token`. In a command line, `@` stands for it.
struct Folder(TempDir);

impl Folder {
    async fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        for line in [
            "token key @/key",
            "token mint @/token --key-file @/key --scope led.*,x",
        ] {
            let (status, output, error) = folder.start(line).finish().await;
            assert_eq!(status, 0, "{error}");
            assert!(!output.contains("4.local"));
        }
        folder
    }

    fn line(&self, line: &str) -> String {
        line.replace('@', self.0.path().to_str().unwrap())
    }

    fn start(&self, line: &str) -> Run {
        start(&self.line(line))
    }

    fn read(&self, name: &str) -> String {
        secret::read(&self.0.path().join(name)).unwrap()
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>, mode: u32) {
        let path = self.0.path().join(name);
        fs::write(&path, bytes).unwrap();
        fs::set_permissions(path, PermissionsExt::from_mode(mode)).unwrap();
    }
}

async fn address_of(serve: &mut Run) -> std::net::SocketAddr {
    let line = next_line(&mut serve.0.stderr).await;
    let address = line
        .split_once("http://")
        .unwrap_or_else(|| panic!("{line}"))
        .1;
    address.trim_end_matches("/mcp").parse().unwrap()
}

#[tokio::test]
async fn the_files_are_private_and_only_a_token_is_ever_replaced() {
    let folder = Folder::new().await;
    for name in ["key", "token"] {
        let mode = fs::metadata(folder.0.path().join(name))
            .unwrap()
            .permissions()
            .mode();
        assert_eq!(mode & 0o777, 0o600);
    }
    folder.write("notes", "mine", 0o600);
    let all = || ["key", "token", "notes"].map(|name| folder.read(name));
    let (before, mint) = (all(), "token mint --key-file @/key --scope y --ttl 30M");
    for line in [
        "token key @/key",
        "token key @/token",
        &format!("{mint} @/key"),
        &format!("{mint} @/notes"),
    ] {
        let (status, _, error) = folder.start(line).finish().await;
        assert!(
            status == 2 && error.contains("it exists"),
            "{line}: {error}"
        );
    }
    assert_eq!(all(), before);

    folder.start(&format!("{mint} @/token")).finish().await;
    let shown = json_of(&folder.line("token show @/token --key-file @/key --json")).await;
    assert_eq!(shown["scopes"], json!(["y"]));
    let expires = humantime::parse_rfc3339(shown["expires"].as_str().unwrap()).unwrap();
    assert!(expires.duration_since(SystemTime::now()).unwrap().as_secs() <= 1800);
}

#[tokio::test]
async fn files_may_be_saved_as_editors_and_shells_save_them() {
    let folder = Folder::new().await;
    let show = folder.line("token show @/token --key-file @/key --json");
    let (expected, texts) = (
        json_of(&show).await,
        ["key", "token"].map(|n| (n, folder.read(n))),
    );
    let forms: [fn(&str) -> Vec<u8>; 3] = [
        |text| text.into(),
        |text| format!("\u{feff}\r\n  {text} \r\n\r\n").into(),
        |text| {
            format!("\u{feff}{text}\r\n")
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect()
        },
    ];
    for form in forms {
        texts
            .iter()
            .for_each(|(name, text)| folder.write(name, form(text), 0o600));
        assert_eq!(json_of(&show).await, expected);
    }
}

#[tokio::test]
async fn each_misuse_stops_the_command_names_its_cause_and_shows_no_secret() {
    let folder = Folder::new().await;
    let (key, token) = (folder.read("key"), folder.read("token"));
    let expired = key
        .parse::<Key>()
        .unwrap()
        .mint(&["*".into()], SystemTime::now());
    folder.write("expired", expired.unwrap(), 0o600);
    folder.write("altered", &token[..token.len() - 4], 0o600);
    folder.write("cut", &key[..30], 0o600);
    folder.write("two", format!("{token}\n{token}"), 0o600);
    folder.write("shared", &key, 0o640);
    folder.write("other", Key::generate().reveal(), 0o600);
    folder.write("empty", "\n", 0o600);
    folder.write("huge", vec![b'k'; 1 << 20], 0o600);
    let mint = "token mint @/new --key-file @/key";
    let cases = [
        ("serve sim --key-file @/key", "needs the client's token"),
        ("serve sim --token-file @/token", "with --key-file"),
        ("config cursor sim --token-file @/token", "with --key-file"),
        ("config cursor sim --key-file @/cut", "damaged"),
        (
            "config cursor sim --key-file @/key --token-file @/expired",
            "expired at",
        ),
        ("serve sim --token-file @/token --http 0", "with --key-file"),
        (
            "serve sim --key-file @/key --token-file @/token --http 0",
            "drop --token-file",
        ),
        (
            "serve sim --key-file @/key --token-file @/expired",
            "expired at",
        ),
        (
            "serve sim --key-file @/key --token-file @/altered",
            "altered",
        ),
        (
            "serve sim --key-file @/other --token-file @/token",
            "another key",
        ),
        (
            "serve sim --key-file @/key --token-file @/key",
            "holds a key",
        ),
        ("serve sim --key-file @/key --token-file @/two", "one token"),
        ("serve sim --key-file @/token --http 0", "holds a token"),
        ("serve sim --key-file @/cut --http 0", "damaged"),
        ("serve sim --key-file @/shared --http 0", "chmod 600"),
        ("serve sim --token-file @/shared --http 0", "chmod 600"),
        ("serve sim --key-file @/empty --http 0", "empty"),
        ("serve sim --key-file @/huge --http 0", "64 KiB"),
        (
            &format!("serve sim --key-file {key} --http 0"),
            "not the secret itself",
        ),
        (
            &format!("token show {token} --key-file @/key"),
            "not the secret itself",
        ),
        (&format!("{mint} --scope 'a b'"), "a scope has"),
        (&format!("{mint} --scope {}", "a".repeat(81)), "1 to 80"),
        (&format!("{mint} --scope a --ttl 3600"), "with its unit"),
        (&format!("{mint} --scope a --ttl 367days"), "366 days"),
        (mint, "--scope"),
    ];
    for (line, cause) in cases {
        let (status, output, error) = folder.start(line).finish().await;
        assert_eq!((status, &*output), (2, ""), "{line}: {error}");
        assert!(
            error.contains(cause) && !error.contains("4.local"),
            "{line}: {error}"
        );
    }
    assert_eq!(
        folder
            .start("token show @/expired --key-file @/key")
            .finish()
            .await
            .0,
        1
    );
}

#[tokio::test]
async fn the_settings_for_a_client_start_a_bridge_that_keeps_to_the_token() {
    let folder = Folder::new().await;
    let config = "config cursor sim --key-file @/key --token-file @/token --json";
    let settings = json_of(&folder.line(config)).await;
    let words = settings["mcpServers"]["agentgatt"]["args"]
        .as_array()
        .unwrap()
        .iter();
    let mut serve = start(&shlex::try_join(words.map(|word| word.as_str().unwrap())).unwrap());
    serve.ask(1, "initialize", initialize_params()).await;
    next_line(&mut serve.0.stdout).await;
    for (name, arguments, expected) in [
        ("led_set", json!({"level": 1}), "Level 1%"),
        (
            "motor_step_move",
            json!({"steps": 1}),
            "needs the scope 'motor.write'",
        ),
        (
            "sys_echo",
            json!({"text": "a"}),
            "needs the scope 'unscoped.read'",
        ),
    ] {
        serve
            .ask(
                2,
                "tools/call",
                json!({"name": name, "arguments": arguments}),
            )
            .await;
        let reply: Value = serde_json::from_str(&next_line(&mut serve.0.stdout).await).unwrap();
        assert!(text_of(&reply).contains(expected), "{reply}");
    }
}

#[tokio::test]
async fn no_token_reaches_the_log() {
    let folder = Folder::new().await;
    let mut serve = folder.start("serve sim --http 0 --key-file @/key --verbose");
    let (server, token) = (address_of(&mut serve).await, folder.read("token"));
    for (borne, expected) in [(&*token, "200"), (&token[..100], "401"), ("", "401")] {
        assert_eq!(
            status(&web::initialize(server, &bearing(borne)).await),
            expected
        );
    }
    serve.0.kill().await.unwrap();
    let log = serve.0.wait_with_output().await.unwrap().stderr;
    let log = String::from_utf8(log).unwrap();
    assert!(
        log.contains("session") && !log.contains(&token[9..40]),
        "{log}"
    );
}

#[tokio::test]
async fn a_bridge_that_lacks_its_key_does_not_let_a_limited_client_do_everything() {
    let token = Folder::new().await.read("token");
    let mut serve = start("serve sim --http 0");
    let response = web::initialize(address_of(&mut serve).await, &bearing(&token)).await;
    assert_eq!(status(&response), "401");
    assert!(response.contains("with --key-file"), "{response}");
}

#[tokio::test]
async fn with_no_token_a_loopback_port_serves_no_other_user() {
    const NOBODY: u32 = 65534;
    let mut serve = start("serve sim --http 0");
    let port = address_of(&mut serve).await.port();
    let get = format!(
        r"exec 3<>/dev/tcp/127.0.0.1/{port}; printf 'PUT /mcp HTTP/1.0\r\nHost: localhost\r\n\r\n' >&3; cat <&3"
    );
    let mut client = Command::new("bash");
    let ours = client.args(["-c", &get]).current_dir("/").output().unwrap();
    assert_eq!(status(&String::from_utf8_lossy(&ours.stdout)), "405");
    let Ok(theirs) = client.uid(NOBODY).output() else {
        // Past the harness, which hides what a test that passes has printed.
        let note = b"SKIPPED: only root can connect as another user\n";
        return std::io::Write::write_all(&mut std::io::stderr(), note).unwrap();
    };
    let response = String::from_utf8_lossy(&theirs.stdout);
    assert_eq!(status(&response), "401");
    assert!(response.contains("only the user who started it"));
}

#[tokio::test]
async fn a_dry_run_leaves_the_motor_where_it_is() {
    let (_simulator, device) = crate::command::simulator().await;
    let call = format!("call {device} motor.step.move steps=400 --dry-run --json");
    let result = json_of(&call).await;
    assert_eq!(result["_meta"]["agentgatt/wouldRun"], true);
    assert!(
        result["content"][1]["text"]
            .as_str()
            .unwrap()
            .contains("400")
    );
    let state = json_of(&format!("read {device} agentgatt:///motor/state")).await;
    assert_eq!(state, json!({"position": 0, "moving": false}));
    let (status, _, error) = start("call sim led.set level=101 --dry-run").finish().await;
    assert!(
        status == 1 && error.contains("Dry run") && error.contains("0 to 100"),
        "{error}"
    );
}

#[test]
fn the_manual_s_commands_succeed() {
    let folder = tempfile::tempdir().unwrap();
    let script = format!(
        "agentgatt() {{ \"$0\" \"$@\"; }}\n{}",
        include_str!("access.sh")
    );
    let mut shell = Command::new("sh");
    shell.args(["-ec", &script, env!("CARGO_BIN_EXE_agentgatt")]);
    let output = shell.current_dir(&folder).output().unwrap();
    assert!(output.status.success(), "{output:?}");
}

#[tokio::test]
async fn a_capture_has_the_refusals_of_tokens_and_scopes_and_no_secret() {
    let folder = Folder::new().await;
    let mut serve = folder.start("serve sim --http 0 --key-file @/key --capture @/capture");
    let server = address_of(&mut serve).await;
    let (key, token) = (folder.read("key"), folder.read("token"));
    web::initialize(server, &bearing(&token[..100])).await;
    let session = web::session(server, &bearing(&token)).await;
    let params = json!({"name": "sys_echo", "arguments": {"text": token}});
    let call = json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": params});
    web::send(
        server,
        "POST",
        &format!("{}\r\n{session}", bearing(&token)),
        &call.to_string(),
    )
    .await;
    let echo = format!("sys.echo text={key}");
    let live = folder.start(&format!("call sim {echo} --capture @/capture"));
    assert_eq!(live.finish().await.1.trim(), key);

    let capture = fs::read_to_string(folder.line("@/capture")).unwrap();
    let refused = Vec::from_iter(capture.lines().filter(|row| row.contains("\"refused\"")));
    assert_eq!(refused.len(), 2, "{capture}");
    assert!(
        refused[0].contains("altered") && refused[1].contains("needs the scope"),
        "{refused:?}"
    );
    assert!(!capture.contains(&key[9..29]) && !capture.contains(&token[9..29]));
    let replayed = folder.start(&format!("call replay:@/capture {echo}"));
    assert_eq!(replayed.finish().await.1, "k4.local.REDACTED\n");
}

#[tokio::test]
async fn a_shared_secret_stays_out_of_a_capture() {
    let (folder, secret) = (Folder::new().await, r#"correct"horse\battery"#);
    folder.write("secret", secret, 0o600);
    let mut serve = folder.start("serve sim --http 0 --token-file @/secret --capture @/capture");
    let server = address_of(&mut serve).await;
    let session = web::session(server, &bearing(secret)).await;
    let params = json!({"name": "sys_echo", "arguments": {"text": secret}});
    let call = json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": params});
    let headers = format!("{}\r\n{session}", bearing(secret));
    let response = web::send(server, "POST", &headers, &call.to_string()).await;
    assert_eq!(text_of(&web::last_message(&response).unwrap()), secret);

    let capture = fs::read_to_string(folder.line("@/capture")).unwrap();
    assert!(!capture.contains("horse"), "{capture}");
    let replayed = folder.start("call replay:@/capture sys.echo text=REDACTED");
    assert_eq!(replayed.finish().await.1, "REDACTED\n");
}
