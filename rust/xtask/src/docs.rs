//! Keeps the documentation true to the tree.
//!
//! A code block after `<!-- from: path -->` must be consecutive lines of that file, apart from
//! their indentation. A relative link must lead to a file, and to a heading if it names one.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use xshell::Shell;

use crate::sources;

/// What a page says about the rest of the tree.
#[derive(Debug, PartialEq)]
enum Claim {
    /// `code` is empty if no block follows the marker.
    Excerpt {
        from: String,
        code: String,
    },
    Link(String),
}

pub fn check(sh: &Shell) -> Result<()> {
    let root = sh.current_dir();
    let (mut checked, mut wrong) = (0, 0);
    for page in sources::with_extension(sh, &["md"])? {
        let text = sh.read_file(&page)?;
        for (offset, claim) in claims(&text) {
            checked += 1;
            if let Err(error) = verify(&root, &root.join(&page), &claim) {
                wrong += 1;
                let line = text[..offset].matches('\n').count() + 1;
                eprintln!("{}:{line}: {error:#}", page.display());
            }
        }
    }
    ensure!(
        wrong == 0,
        "{wrong} of {checked} excerpts and links are wrong"
    );
    println!("{checked} excerpts and links match the tree");
    Ok(())
}

fn parse(text: &str) -> Parser<'_> {
    Parser::new_ext(text, Options::ENABLE_TABLES)
}

/// The text up to the event that ends the current element.
fn text_until<'a>(events: impl Iterator<Item = Event<'a>>, end: TagEnd) -> String {
    events
        .take_while(|event| *event != Event::End(end))
        .filter_map(|event| match event {
            Event::Text(text) | Event::Code(text) => Some(text.into_string()),
            _ => None,
        })
        .collect()
}

/// Each claim of a page, with its offset.
fn claims(text: &str) -> Vec<(usize, Claim)> {
    let mut claims = Vec::new();
    let mut events = parse(text)
        .into_offset_iter()
        .filter(|(event, _)| *event != Event::End(TagEnd::HtmlBlock))
        .peekable();
    while let Some((event, range)) = events.next() {
        let claim = match event {
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. })
                if !dest_url.contains(':') =>
            {
                Claim::Link(dest_url.into_string())
            }
            Event::Html(html) | Event::InlineHtml(html) => {
                let Some(from) = html.trim().strip_prefix("<!-- from:") else {
                    continue;
                };
                let code = events
                    .next_if(|(event, _)| matches!(event, Event::Start(Tag::CodeBlock(_))))
                    .map(|_| text_until(events.by_ref().map(|(e, _)| e), TagEnd::CodeBlock));
                Claim::Excerpt {
                    from: from.trim_end_matches("-->").trim().to_owned(),
                    code: code.unwrap_or_default(),
                }
            }
            _ => continue,
        };
        claims.push((range.start, claim));
    }
    claims
}

/// The anchor of each heading, as GitHub makes it.
fn anchors(text: &str) -> Vec<String> {
    let mut anchors = Vec::new();
    let mut events = parse(text);
    while let Some(event) = events.next() {
        if let Event::Start(tag @ Tag::Heading { .. }) = event {
            let mut anchor = text_until(&mut events, tag.to_end()).replace(' ', "-");
            anchor.retain(|c| c.is_alphanumeric() || c == '-' || c == '_');
            anchors.push(anchor.to_lowercase());
        }
    }
    anchors
}

fn is_excerpt(code: &str, file: &str) -> bool {
    let lines = |text: &'_ str| -> Vec<String> { text.lines().map(|l| l.trim().into()).collect() };
    let code = lines(code);
    !code.is_empty() && lines(file).windows(code.len()).any(|part| part == code)
}

fn verify(root: &Path, page: &Path, claim: &Claim) -> Result<()> {
    match claim {
        Claim::Excerpt { from, code } => {
            ensure!(!code.is_empty(), "no code block follows the marker");
            let file = fs::read_to_string(root.join(from)).context(from.clone())?;
            ensure!(is_excerpt(code, &file), "the block is not in {from}");
        }
        Claim::Link(link) => {
            let (path, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = match path {
                "" => page.to_owned(),
                _ => page.with_file_name(path),
            };
            ensure!(target.exists(), "the link to {link} leads to no file");
            if !anchor.is_empty() && target.extension().is_some_and(|e| e == "md") {
                let found = anchors(&fs::read_to_string(target)?).contains(&anchor.into());
                ensure!(found, "the link to {link} leads to no heading");
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn faults(markdown: &str) -> Vec<String> {
        let root = Path::new(env!("CARGO_MANIFEST_DIR"));
        claims(markdown)
            .iter()
            .filter_map(|(_, claim)| verify(root, &root.join("src/page.md"), claim).err())
            .map(|error| error.to_string())
            .collect()
    }

    #[test]
    fn an_excerpt_is_whole_consecutive_lines_at_any_indentation() {
        let file = "a\n\tb\n\tc\nd\n";
        assert!(is_excerpt("b\nc\n", file));
        assert!(!is_excerpt("b\nd\n", file));
        assert!(!is_excerpt("b\n", "ab\n"));
    }

    #[test]
    fn a_marker_needs_its_file_and_a_block_from_it() {
        let page = "<!-- from: Cargo.toml -->\n```\n[package]\n```\n\
                    <!-- from: Cargo.toml -->\n```\n[stale]\n```\n\
                    <!-- from: absent.c -->\n```\nx\n```\n\
                    <!-- from: Cargo.toml -->\nProse.\n";
        let expected = [
            "the block is not in Cargo.toml",
            "absent.c",
            "no code block follows the marker",
        ];
        assert_eq!(faults(page), expected);
    }

    #[test]
    fn links_are_relative_to_their_page() {
        let page = "[a](main.rs) [b](../Cargo.toml) [c](https://example.com) [d](Cargo.toml)";
        assert_eq!(faults(page), ["the link to Cargo.toml leads to no file"]);
    }

    #[test]
    fn anchors_drop_punctuation_and_case() {
        assert_eq!(
            anchors("# The `a_b()` call, RISC-V"),
            ["the-a_b-call-risc-v"]
        );
    }
}
