//! Suggestions for mistyped names.

/// Bounds the work of one suggestion: enough to hold a name of 20 letters against 20,000 others.
const MAX_STEPS: usize = 8_000_000;

/// The candidate that `typed` most likely stands for, if any is near enough.
pub fn nearest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    // The comparison is quadratic, and nobody mistypes a name this long.
    if typed.len() > 256 {
        return None;
    }
    let typed = typed.to_lowercase();
    let likeness = |name: &str| strsim::jaro_winkler(&typed, &name.to_lowercase());
    // Likeness alone is won by a long shared prefix, such as a device's name, and would point at
    // another tool altogether.
    let is_close = |name: &&str| {
        let name = name.to_lowercase();
        let most = (typed.len() / 4).clamp(2, 4);
        let is_few_edits_away = || {
            typed.chars().count().abs_diff(name.chars().count()) <= most
                && strsim::damerau_levenshtein(&typed, &name) <= most
        };
        name.contains(&typed) || typed.contains(&name) || is_few_edits_away()
    };
    candidates
        .into_iter()
        .take(MAX_STEPS / typed.len().pow(2).max(1))
        .filter(is_close)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shared_prefix_is_no_likeness() {
        let names = ["workshop-arm_led_set", "workshop-arm_sensor_temp_read"];
        assert_eq!(nearest("workshop-arm_motor_move", names), None);
        assert_eq!(nearest("workshop-arm_led_sat", names), Some(names[0]));
        assert_eq!(nearest("workshop-arm_sensor_temp", names), Some(names[1]));
    }
}
