//! A library's call graph, from the LLVM IR that becomes its object.
//!
//! A call through a pointer is taken to reach every function of the library whose address is used
//! and whose signature is the call's, since LLVM makes any other call undefined. That holds for calls
//! of C callbacks too, which need not be told from those of closures. What C then does is not seen.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, bail};

#[derive(Default)]
struct Function<'a> {
    signature: Vec<String>,
    callees: BTreeSet<&'a str>,
    /// The signatures of its calls through pointers.
    indirect: Vec<Vec<String>>,
}

#[derive(Default)]
pub struct Graph<'a> {
    functions: BTreeMap<&'a str, Function<'a>>,
    /// Every global that is named other than to call or define it.
    taken: BTreeSet<&'a str>,
    /// Other names of functions.
    aliases: BTreeMap<&'a str, &'a str>,
}

/// Splits at each `separator` that is outside brackets and quotes.
fn split(text: &str, separator: char) -> Vec<&str> {
    let (mut open, mut is_quoted) = (0, false);
    let pieces = text.split(|c| {
        match c {
            '"' => is_quoted = !is_quoted,
            '(' | '[' | '{' | '<' if !is_quoted => open += 1,
            ')' | ']' | '}' | '>' if !is_quoted => open -= 1,
            _ => {}
        }
        c == separator && open == 0 && !is_quoted
    });
    pieces.filter(|piece| !piece.is_empty()).collect()
}

/// The names of the globals in `text`, without their `@`.
fn globals(text: &str) -> impl Iterator<Item = &str> {
    text.split('@')
        .skip(1)
        .filter_map(|rest| match rest.strip_prefix('"') {
            Some(quoted) => quoted.split('"').next(),
            None => rest
                .split(|c: char| !c.is_alphanumeric() && !"_.$-".contains(c))
                .next(),
        })
}

/// Takes a definition or a call apart: the function or pointer, its signature, and its arguments.
fn dissect<'a>(words: &[&'a str]) -> Option<(&'a str, Vec<String>, &'a str)> {
    let is_callee = |word: &&str| word.starts_with(['@', '%']) && word.contains('(');
    let at = words.iter().position(is_callee)?;
    let (callee, arguments) = words[at].trim_end_matches(',').split_once('(')?;
    let arguments = arguments.strip_suffix(')')?;
    let parameters = split(arguments, ',')
        .into_iter()
        .map(|one| split(one, ' ')[0]);
    let types = [words[at.checked_sub(1)?]].into_iter().chain(parameters);
    // LLVM merges functions that differ only in having a pointer for a word.
    Some((
        callee,
        types.map(|ty| ty.replace("ptr", "i32")).collect(),
        arguments,
    ))
}

impl<'a> Graph<'a> {
    /// Reads the IR of a 32-bit target, and fails on any call that it cannot follow.
    pub fn read(ir: &'a str) -> Result<Self> {
        let (mut graph, mut current) = (Self::default(), "");
        for line in ir.lines() {
            let unknown = || format!("cannot follow `{}`", line.trim());
            if line.starts_with(['!', ';']) || line.starts_with("declare ") {
                continue;
            }
            let words = split(line, ' ');
            let verb = words.iter().take(4).find_map(|&word| {
                ["define", "call", "invoke", "callbr"]
                    .contains(&word)
                    .then_some(word)
            });
            match verb {
                Some("define") => {
                    let (name, signature, _) = dissect(&words).with_context(unknown)?;
                    current = globals(name).next().with_context(unknown)?;
                    graph.functions.entry(current).or_default().signature = signature;
                }
                _ if line.starts_with('@') && words.contains(&"alias") => {
                    let [alias, function] = Vec::from_iter(globals(line))[..] else {
                        bail!(unknown());
                    };
                    graph.aliases.insert(alias, function);
                }
                // Empty assembly is only a barrier to the optimiser.
                Some(_) if words.contains(&"asm") && words.contains(&r#""","#) => {
                    graph.taken.extend(globals(line));
                }
                Some(_) => {
                    let (callee, signature, arguments) = dissect(&words).with_context(unknown)?;
                    graph.taken.extend(globals(arguments));
                    let caller = graph.functions.entry(current).or_default();
                    match globals(callee).next() {
                        Some(name) => _ = caller.callees.insert(name),
                        None => caller.indirect.push(signature),
                    }
                }
                None => graph.taken.extend(globals(line)),
            }
        }
        graph.taken = graph.taken.iter().map(|name| graph.resolve(name)).collect();
        Ok(graph)
    }

    fn resolve(&self, name: &'a str) -> &'a str {
        self.aliases.get(name).map_or(name, |to| self.resolve(to))
    }

    pub fn defines(&self, name: &'a str) -> bool {
        self.functions.contains_key(self.resolve(name))
    }

    /// The numbers of functions, and of calls through pointers.
    pub fn size(&self) -> (usize, usize) {
        let indirect = self.functions.values().map(|f| f.indirect.len());
        (self.functions.len(), indirect.sum())
    }

    /// What `name` may call, each with how.
    fn callees(&self, name: &str) -> Vec<(&'a str, &'static str)> {
        let Some(caller) = self.functions.get(name) else {
            return Vec::new();
        };
        let fits = |name: &&&str| {
            (self.functions.get(**name)).is_some_and(|f| caller.indirect.contains(&f.signature))
        };
        let direct = caller
            .callees
            .iter()
            .map(|name| (self.resolve(name), "calls"));
        let indirect = self.taken.iter().filter(fits);
        let indirect = indirect.map(|name| (*name, "may call, through a pointer,"));
        direct.chain(indirect).collect()
    }

    /// A chain of calls that leads back to its start, in words.
    pub fn cycle(&self) -> Option<String> {
        let mut cleared = BTreeSet::new();
        let mut names = self.functions.keys();
        names.find_map(|name| self.search(&mut vec![(name, "")], &mut cleared))
    }

    fn search(
        &self,
        path: &mut Vec<(&'a str, &'static str)>,
        cleared: &mut BTreeSet<&'a str>,
    ) -> Option<String> {
        let (&(name, _), earlier) = path.split_last()?;
        if let Some(start) = earlier.iter().position(|(seen, _)| *seen == name) {
            let steps = path[start + 1..]
                .iter()
                .map(|(to, how)| format!("\n  {how} {to}"));
            return Some(name.to_owned() + &String::from_iter(steps));
        }
        for step in self.callees(name) {
            if !cleared.contains(step.0) {
                path.push(step);
                if let cycle @ Some(_) = self.search(path, cleared) {
                    return cycle;
                }
                path.pop();
            }
        }
        cleared.insert(name);
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `outer` calls through a pointer, and `inner` calls `outer`.
    fn cycle(globals: &str, call: &str) -> Option<String> {
        let ir = format!(
            "{globals}\ndefine internal fastcc void @outer(ptr %f) #0 {{\n  {call}, !dbg !1\n}}\n\
             define noundef {{ i32, i8 }} @\"in$ner\"(ptr align 4 dereferenceable(8) %a) {{\n  \
             tail call fastcc void @outer(ptr null) #2\n}}"
        );
        Graph::read(&ir).unwrap().cycle()
    }

    #[test]
    fn a_direct_call_closes_a_cycle_under_any_name() {
        let found = cycle("", "%1 = call { i32, i8 } @\"in$ner\"(ptr %f)").unwrap();
        assert_eq!(found, "in$ner\n  calls outer\n  calls in$ner");
        let alias = "@other = unnamed_addr alias void (ptr), ptr @outer";
        assert!(cycle(alias, "call void @other(ptr null)").is_some());
        assert_eq!(cycle("", "call void @memset(ptr null)"), None);
    }

    #[test]
    fn a_pointer_leads_to_each_function_whose_address_is_used_and_whose_signature_fits() {
        let table = "@vtable = private constant <{ ptr }> <{ ptr @\"in$ner\" }>";
        let fitting = "%1 = tail call { i32, i8 } %f(i32 range(i32 0, 2) %x) #3";
        assert!(cycle(table, fitting).unwrap().contains("through a pointer"));
        let passing = format!("call void @keep(ptr @\"in$ner\")\n  {fitting}");
        assert!(cycle("", &passing).is_some());
        assert_eq!(cycle("", fitting), None);
        assert_eq!(cycle(table, "%1 = call { i32, i8 } %f(ptr %f, i8 0)"), None);
    }

    #[test]
    fn a_call_that_cannot_be_followed_is_an_error() {
        for call in [
            r#"void asm "bl outer", ""()"#,
            "void inttoptr (i32 8 to ptr)()",
        ] {
            assert!(Graph::read(&format!("define void @f() {{\n  call {call}\n}}")).is_err());
        }
    }
}
