use agentgatt::capture::{MAX_FILE, MAX_ROW, Row, read};

use super::{Folder, VERSION_1, run};

fn rows(bytes: impl AsRef<[u8]>) -> Vec<Row> {
    let recording = read(bytes.as_ref()).unwrap();
    recording.rows().map(|(_, row)| row).collect()
}

#[tokio::test]
async fn a_capture_of_version_1_opens_and_plays() {
    assert_eq!(rows(VERSION_1).len(), VERSION_1.lines().count());
    let folder = Folder::new();
    let device = format!("replay:{}", folder.file("a", VERSION_1));
    let (status, result, progress) = run(format!("call {device} motor.step.move steps=250")).await;
    assert_eq!(
        (status, &*result),
        (0, "Moved 250 steps, to position 250\n")
    );
    assert!(progress.contains("/250"), "{progress}");
}

#[test]
fn every_kind_of_row_in_version_1_is_read() {
    let rest = [
        r#""device":"sim","kind":"unreachable","reason":"out of range""#,
        r#""device":"sim","kind":"connected","meta":{"protocol":"agentgatt"}"#,
        r#""device":"sim","kind":"garbled","text":"{""#,
        r#""device":"sim","kind":"damaged","ids":[7]"#,
        r#""device":"sim","kind":"lost","reason":"the device disconnected""#,
        r#""kind":"refused","reason":"the token has expired""#,
        r#""kind":"gap","missed":2"#,
    ];
    let run = &rows(VERSION_1)[0].run;
    let more = rest.map(|rest| format!("{{\"run\":\"{run}\",\"t\":9,{rest}}}\n"));
    let recording = read((VERSION_1.to_owned() + &more.concat()).as_bytes()).unwrap();
    let lines = VERSION_1.lines().count();
    assert_eq!(
        (recording.rows().count(), recording.gaps),
        (lines + 6, vec![lines + 7])
    );
}

#[test]
fn other_line_ends_empty_rows_and_marks_change_nothing() {
    let utf16 = format!("\u{feff}{VERSION_1}");
    let saved = [
        VERSION_1.replace('\n', "\r\n").into_bytes(),
        VERSION_1.replace('\n', "\r").into_bytes(),
        format!("\n\n{}", VERSION_1.replace('\n', " \n\t\n\n")).into_bytes(),
        VERSION_1.trim_end().into(),
        format!("\u{feff}{VERSION_1}").into_bytes(),
        format!("{VERSION_1}\0\0\0\0").into_bytes(),
        utf16.encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ];
    for (index, bytes) in saved.iter().enumerate() {
        assert_eq!(rows(bytes), rows(VERSION_1), "form {index}");
    }
}

#[test]
fn a_last_row_that_is_cut_anywhere_is_left_out() {
    let (start, rest) = VERSION_1.split_once('\n').unwrap();
    let whole = rows(start);
    let with_escapes = rest
        .lines()
        .last()
        .unwrap()
        .replace('}', r#","x":["\u001b°🌡",-1.5e3,null]}"#);
    for row in rest
        .lines()
        .filter(|row| row.len() < 400)
        .chain([&*with_escapes])
    {
        for length in 1..row.len() {
            let bytes = [start.as_bytes(), b"\n", &row.as_bytes()[..length]].concat();
            assert_eq!(rows(&bytes), whole, "{}", String::from_utf8_lossy(&bytes));
            assert_eq!(read(&bytes).unwrap().gaps, [2]);
        }
    }
}

#[test]
fn damage_elsewhere_is_an_error_that_names_its_line() {
    let (start, rest) = VERSION_1.split_once('\n').unwrap();
    let second = |row: &str| format!("{start}\n{row}\n{rest}");
    let connected = rest.lines().next().unwrap();
    let cases = [
        (String::new(), "it is not a capture"),
        (
            start.replace("0.0", "NaN"),
            "whose rows are JSON (expected value at column 23)",
        ),
        (
            start.replace("\"version\":1", "\"version\":1.0"),
            "written as 1, not 1.0",
        ),
        (rest.into(), "line 1: it is not a capture"),
        (
            start.replace("\"version\":1", "\"version\":2"),
            "use a newer agentgatt",
        ),
        (second(&connected[..20]), "line 2: it is not JSON"),
        (second(&"[".repeat(100_000)), "line 2: it is not JSON"),
        (
            second(&connected.replace("connected", "landed")),
            "line 2: unknown variant `landed`",
        ),
        (
            second(&connected.replace("\"sim\"", "\"arm\"")),
            "line 2: its device",
        ),
        (
            second(&connected.replace("\"run\":\"", "\"run\":\"x")),
            "line 2: its run",
        ),
        (
            second(&connected.replace("\"t\":", "\"t\":-1")),
            "line 2: t must be",
        ),
        (
            second(&"x".repeat(MAX_ROW + 1)),
            "line 2: a row has at most 1 MiB",
        ),
    ];
    for (text, cause) in cases {
        let error = read(text.as_bytes()).unwrap_err().to_string();
        assert!(error.contains(cause), "{cause}: {error}");
    }
}

#[tokio::test]
async fn a_file_that_cannot_be_used_is_status_2() {
    let folder = Folder::new();
    let (good, huge) = (folder.file("good", VERSION_1), folder.path("huge"));
    std::fs::File::create(&huge)
        .unwrap()
        .set_len(MAX_FILE + 1)
        .unwrap();
    let files = [
        (huge, "at most 256 MiB"),
        (folder.file("notes", "milk\n"), "not a capture"),
        (folder.path("absent"), "cannot read"),
    ];
    for (file, cause) in files {
        for line in [
            format!("diff {good} {file}"),
            format!("list replay:{file}"),
            format!("serve replay:{file}"),
        ] {
            let (status, _, error) = run(line).await;
            assert!(status == 2 && error.contains(cause), "{error}");
        }
    }
}
