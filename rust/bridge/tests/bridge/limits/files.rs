//! In files. They are sparse, and take no room on the disk.

use std::{
    fs::{self, OpenOptions},
    os::unix::fs::OpenOptionsExt,
    path::Path,
};

use super::{LITTLE, capped, outcome};
use crate::command::simulator;

fn inflate(path: &Path, bytes: u64) {
    let mut options = OpenOptions::new();
    let file = options.append(true).create(true).mode(0o600).open(path);
    file.unwrap().set_len(bytes).unwrap();
}

#[tokio::test]
async fn a_huge_file_is_refused_wherever_one_is_read() {
    let folder = tempfile::tempdir().unwrap();
    inflate(&folder.path().join("huge"), 1 << 30);
    inflate(&folder.path().join("row"), 2 << 20);
    let cases = [
        ("serve sim --http 0 --token-file huge", "64 KiB"),
        ("serve sim --http 0 --key-file huge", "64 KiB"),
        ("diff huge huge", "256 MiB"),
        ("list replay:huge", "256 MiB"),
        ("diff row row", "cannot read row"),
        ("call sim sys.echo text=a --capture huge", "it exists"),
    ];
    for (line, words) in cases {
        let (status, said) = outcome(capped(LITTLE, &folder, line)).await;
        assert!(status >= 2 && said.contains(words), "{line}: {said}");
    }
}

#[tokio::test]
async fn a_huge_file_in_the_cache_is_replaced() {
    let (folder, (_simulator, device)) = (tempfile::tempdir().unwrap(), simulator().await);
    let list = async || outcome(capped(LITTLE, &folder, &format!("list {device}"))).await;
    let before = list().await;
    let file = fs::read_dir(&folder).unwrap().next().unwrap().unwrap();
    let size = file.metadata().unwrap().len();
    inflate(&file.path(), 1 << 30);
    assert_eq!(list().await, before);
    assert_eq!(fs::metadata(file.path()).unwrap().len(), size);
}
