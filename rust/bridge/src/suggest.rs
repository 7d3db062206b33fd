//! Suggestions for mistyped names.

/// The candidate that `typed` most likely stands for, if any is near enough.
pub fn nearest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    // The comparison is quadratic, and nobody mistypes a name this long.
    if typed.len() > 256 {
        return None;
    }
    let typed = typed.to_lowercase();
    let likeness = |name: &str| strsim::jaro_winkler(&typed, &name.to_lowercase());
    candidates
        .into_iter()
        .map(|name| (likeness(name), name))
        .filter(|(likeness, _)| *likeness > 0.8)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, name)| name)
}

/// A sentence saying that no `kind` is called `typed`, with a suggestion if there is one.
pub fn unknown<'a>(
    kind: &str,
    typed: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> String {
    let shown = crate::text::clean(typed, 256);
    match nearest(typed, candidates) {
        Some(name) => format!("unknown {kind} '{shown}' (did you mean '{name}'?)"),
        None => format!("unknown {kind} '{shown}'"),
    }
}
