//! Hosting's globs, which are minimatch's: `*`, `**`, `?`, `[a-z]`, `{a,b}`, a leading `!`, and groups such as
//! `@(a|b)` and `!(a|b)`.

use regex::Regex;

/// More alternatives than this, from braces, is a mistake.
const MAX_ALTERNATIVES: usize = 1024;

pub(super) struct Glob {
    negated: bool,
    alternatives: Vec<Vec<Segment>>,
}

enum Segment {
    /// `**`
    AnyDepth,
    /// `except` comes from a `!(...)` group.
    Name { pattern: Regex, except: Option<Regex> },
}

impl Glob {
    /// `None` for a glob that does not parse.
    pub(super) fn new(source: &str) -> Option<Self> {
        let negated = source.starts_with('!') && !source.starts_with("!(");
        let source = if negated { source.get(1..)? } else { source };
        let parse = |alternative: String| {
            alternative.split('/').filter(|name| !matches!(*name, "" | ".")).map(Segment::new).collect()
        };
        Some(Self { negated, alternatives: expand_braces(source)?.into_iter().map(parse).collect::<Option<_>>()? })
    }

    pub(super) fn matches(&self, path: &[String]) -> bool {
        self.alternatives.iter().any(|segments| matches_all(segments, path)) != self.negated
    }
}

/// Tracks every length of the path that the segments so far can consume, so no input takes exponential time.
fn matches_all(segments: &[Segment], path: &[String]) -> bool {
    let mut lengths = vec![0];
    for segment in segments {
        lengths = match segment {
            Segment::AnyDepth => lengths.first().map(|&shortest| (shortest..=path.len()).collect()).unwrap_or_default(),
            Segment::Name { pattern, except } => {
                let fits = |name: &String| pattern.is_match(name) && !except.as_ref().is_some_and(|e| e.is_match(name));
                lengths
                    .into_iter()
                    .filter(|&length| path.get(length).is_some_and(fits))
                    .map(|length| length + 1)
                    .collect()
            }
        };
    }
    lengths.contains(&path.len())
}

impl Segment {
    fn new(source: &str) -> Option<Self> {
        if source == "**" {
            return Some(Self::AnyDepth);
        }
        let Some((before, (group, after))) =
            source.split_once("!(").and_then(|(before, rest)| Some((before, rest.split_once(')')?)))
        else {
            return Some(Self::Name { pattern: name_regex(source)?, except: None });
        };
        let except = name_regex(&format!("{before}@({group}){after}"))?;
        Some(Self::Name { pattern: name_regex(&format!("{before}*{after}"))?, except: Some(except) })
    }
}

fn name_regex(source: &str) -> Option<Regex> {
    let mut regex = String::new();
    let mut group_endings = Vec::new();
    let mut characters = source.chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            '@' | '?' | '*' | '+' if characters.next_if_eq(&'(').is_some() => {
                regex += "(?:";
                group_endings.push(if character == '@' { ")".to_owned() } else { format!("){character}") });
            }
            '|' if !group_endings.is_empty() => regex.push('|'),
            ')' if !group_endings.is_empty() => regex += &group_endings.pop()?,
            '*' => regex += ".*",
            '?' => regex.push('.'),
            '[' if characters.clone().any(|later| later == ']') => {
                regex += if characters.next_if(|first| matches!(first, '!' | '^')).is_some() { "[^" } else { "[" };
                let class: String = characters.by_ref().take_while(|&member| member != ']').collect();
                regex += &regex::escape(&class).replace(r"\-", "-");
                regex.push(']');
            }
            '\\' => regex += &regex::escape(&characters.next()?.to_string()),
            _ => regex += &regex::escape(&character.to_string()),
        }
    }
    Regex::new(&format!("(?s)^{regex}$")).ok()
}

fn expand_braces(source: &str) -> Option<Vec<String>> {
    let (mut pending, mut expanded) = (vec![source.to_owned()], Vec::new());
    while let Some(glob) = pending.pop() {
        // The innermost pair comes first.
        let pair = glob.split_once('}').and_then(|(head, after)| Some((head.rsplit_once('{')?, after)));
        match pair {
            Some(((before, choices), after)) => {
                pending.extend(choices.split(',').map(|choice| format!("{before}{choice}{after}")));
            }
            None => expanded.push(glob),
        }
        if pending.len() + expanded.len() > MAX_ALTERNATIVES {
            return None;
        }
    }
    Some(expanded)
}

#[cfg(test)]
mod tests {
    use super::Glob;

    #[test]
    fn matches_as_hosting_does() {
        let cases = [
            ("**", "/", true),
            ("**", "/a/b.js", true),
            ("/app/**", "/app/a/b", true),
            ("/app/**", "/apple", false),
            ("/app{,/**}", "/app", true),
            ("/*", "/a/b", false),
            ("**/.*", "/a/.env", true),
            ("**/node_modules/**", "/node_modules/a/b.js", true),
            ("firebase.json", "/a/firebase.json", false),
            ("**/*.@(jpg|png)", "/a/b.png", true),
            ("**/*.@(jpg|png)", "/a/b.gif", false),
            ("**/*.{md,{c,h}pp}", "/b.hpp", true),
            ("!/@(js|css)/**", "/js/a.js", false),
            ("!/@(js|css)/**", "/users/1", true),
            ("**/!(*.js|*.css)", "/a/b.css", false),
            ("**/!(*.js|*.css)", "/a/b", true),
            ("/v[0-9]/?", "/v1/x", true),
            ("/v[!0-9]", "/v1", false),
            ("/a+b(c).txt", "/a+b(c).txt", true),
        ];
        for (glob, path, expected) in cases {
            let names: Vec<_> = path.split('/').filter(|name| !name.is_empty()).map(str::to_owned).collect();
            assert_eq!(Glob::new(glob).unwrap().matches(&names), expected, "{glob} on {path}");
        }
    }

    #[test]
    fn refuses_a_broken_or_explosive_glob() {
        assert!(Glob::new("@(a").is_none());
        assert!(Glob::new(&"{a,b}".repeat(30)).is_none());
    }
}
