//! The subset of regular expressions that Database rules have, rewritten in RE2's syntax.

use firebowl_rules::toolkit::Pattern;

/// The error is a reason.
pub(super) fn compile(body: &str, flags: &str) -> Result<Pattern, String> {
    let mut output = match flags {
        "" => "(?s)",
        "i" => "(?si)",
        _ => return Err("the only flag is i".to_owned()),
    }
    .to_owned();
    let (mut characters, mut is_in_class) = (body.chars(), false);
    // Whether the alternative that is being read has nothing in it yet.
    let mut is_empty = true;
    while let Some(c) = characters.next() {
        let rest = characters.as_str();
        let (is_first, is_last) = (rest.len() + c.len_utf8() == body.len(), rest.is_empty());
        match c {
            '\\' => match characters.next().ok_or("it ends with a backslash")? {
                class @ ('d' | 'D' | 's' | 'S' | 'w' | 'W') => output.extend(['\\', class]),
                literal => output.push_str(&format!("\\x{{{:X}}}", u32::from(literal))),
            },
            '[' if is_in_class => output.push_str(r"\["),
            '[' | ']' => {
                is_in_class = c == '[';
                output.push(c);
            }
            _ if is_in_class => output.push(c),
            '^' if !is_first => return Err("^ may only be the first character".to_owned()),
            '$' if !is_last => return Err("$ may only be the last character".to_owned()),
            '(' if rest.starts_with('?') => return Err("groups that start with (? are not supported".to_owned()),
            '|' | ')' if is_empty || (c == '|' && is_last) => return Err("an alternative is empty".to_owned()),
            _ => output.push(c),
        }
        is_empty = !is_in_class && matches!(c, '(' | '|');
    }
    Pattern::new(&output)
}
