//! Lists the project's own files.

use std::path::PathBuf;

use anyhow::Result;
use ignore::WalkBuilder;
use xshell::Shell;

/// The files with one of these extensions that git would not ignore, relative to the root.
pub fn with_extension(sh: &Shell, extensions: &[&str]) -> Result<Vec<PathBuf>> {
    let root = sh.current_dir();
    let mut walk = WalkBuilder::new(&root);
    walk.require_git(false)
        .parents(false)
        .sort_by_file_name(Ord::cmp);
    let mut files = Vec::new();
    for entry in walk.build() {
        let path = entry?.into_path();
        let extension = path.extension().unwrap_or_default();
        if extensions.iter().any(|wanted| *wanted == extension) {
            files.push(path.strip_prefix(&root)?.to_owned());
        }
    }
    Ok(files)
}
