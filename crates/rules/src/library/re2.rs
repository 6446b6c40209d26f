//! Rewrites an RE2 pattern in the syntax of the `regex` crates, where the two differ.

use std::str::Chars;

const MAX_REPEAT: u32 = 1000;

pub(super) fn translate(pattern: &str) -> Result<String, String> {
    let mut translator = Translator { input: pattern.chars(), output: String::new() };
    let mut after_repeat = false;
    while let Some(c) = translator.input.next() {
        let repeats = translator.atom(c)?;
        if repeats && after_repeat {
            return Err("one repetition follows another".to_owned());
        } else if repeats && translator.eat("?") {
            translator.output.push('?');
        }
        after_repeat = repeats;
    }
    Ok(translator.output)
}

struct Translator<'a> {
    input: Chars<'a>,
    output: String,
}

impl<'a> Translator<'a> {
    fn eat(&mut self, prefix: &str) -> bool {
        self.input.as_str().strip_prefix(prefix).map(|rest| self.input = rest.chars()).is_some()
    }

    /// Takes the text up to `end`, and `end`, if the text is wanted.
    fn until(&mut self, end: &str, wanted: impl Fn(char) -> bool) -> Option<&'a str> {
        let all = self.input.as_str();
        let (inner, rest) = all.split_at_checked(all.find(|c| !wanted(c))?)?;
        self.input = rest.strip_prefix(end)?.chars();
        Some(inner)
    }

    fn literal(&mut self, c: char) {
        self.output.push_str(&format!("\\x{{{:X}}}", u32::from(c)));
    }

    /// Whether it was a repetition.
    fn atom(&mut self, c: char) -> Result<bool, String> {
        match c {
            '{' => return self.count(),
            '[' => self.class()?,
            '(' if self.eat("?") => self.group()?,
            '\\' if self.eat("Q") => {
                while let Some(c) = (!self.eat("\\E")).then(|| self.input.next()).flatten() {
                    self.literal(c);
                }
            }
            '\\' if self.eat("b") => self.output.push_str(r"(?-u:\b)"),
            '\\' if self.eat("B") => self.output.push_str(r"(?-u:\B)"),
            '\\' if self.eat("A") => self.output.push_str(r"\A"),
            '\\' if self.eat("z") => self.output.push_str(r"\z"),
            '\\' => _ = self.escape()?,
            _ => self.output.push(c),
        }
        Ok(matches!(c, '*' | '+' | '?'))
    }

    /// A brace that opens no count is a plain character.
    fn count(&mut self) -> Result<bool, String> {
        let start = self.input.clone();
        let count = self.until("}", |c| c.is_ascii_digit() || c == ',');
        let Some(count) = count.filter(|it| !it.is_empty() && !it.starts_with(',') && it.matches(',').count() < 2)
        else {
            self.input = start;
            self.literal('{');
            return Ok(false);
        };
        if !count.split_terminator(',').all(|bound| bound.parse().is_ok_and(|bound: u32| bound <= MAX_REPEAT)) {
            return Err("a repetition count may be at most 1000".to_owned());
        }
        self.output.push_str(&format!("{{{count}}}"));
        Ok(true)
    }

    fn group(&mut self) -> Result<(), String> {
        let mut flags = self.input.clone().take_while(|c| c.is_ascii_alphabetic() || *c == '-');
        if !self.input.as_str().starts_with("P<") && flags.any(|flag| !"imsU-".contains(flag)) {
            return Err("the flags are i, m, s and U".to_owned());
        }
        self.output.push_str("(?");
        Ok(())
    }

    /// Every character is escaped, since RE2 has no nested classes and no `&&`, `--` or `~~`.
    fn class(&mut self) -> Result<(), String> {
        let opening = if self.eat("^") { "[^" } else { "[" };
        self.output.push_str(opening);
        loop {
            let is_character = self.class_item()?;
            if is_character && !self.input.as_str().starts_with("-]") && self.eat("-") {
                self.output.push('-');
                if !self.class_item()? {
                    return Err("a range must end with one character".to_owned());
                }
            }
            if self.eat("]") {
                self.output.push(']');
                return Ok(());
            }
        }
    }

    /// Whether it was one character, which can start a range.
    fn class_item(&mut self) -> Result<bool, String> {
        let start = self.input.clone();
        if self.eat("[:")
            && let Some(name) = self.until(":]", |c| c.is_ascii_lowercase() || c == '^')
        {
            self.output.push_str(&format!("[:{name}:]"));
            return Ok(false);
        }
        self.input = start;
        match self.input.next().ok_or("a character class is never closed")? {
            '\\' => return self.escape(),
            c => self.literal(c),
        }
        Ok(true)
    }

    /// Whether it was one character.
    fn escape(&mut self) -> Result<bool, String> {
        let c = self.input.next().ok_or("it ends with a backslash")?;
        let negation = if c.is_ascii_uppercase() { "^" } else { "" };
        let text = match c {
            'd' | 'D' => format!("[{negation}0-9]"),
            'w' | 'W' => format!("[{negation}0-9A-Za-z_]"),
            's' | 'S' => format!(r"[{negation}\t\n\f\r ]"),
            'p' | 'P' => {
                let name = self.argument(1)?;
                let (name, inverted) = name.strip_prefix('^').map_or((&*name, false), |name| (name, true));
                format!("\\{}{{{name}}}", if inverted == (c == 'P') { 'p' } else { 'P' })
            }
            'x' => format!("\\x{{{}}}", self.argument(2)?),
            '1'..='7' if !self.input.as_str().starts_with(|c: char| c.is_digit(8)) => {
                return Err("back-references are not supported".to_owned());
            }
            '0'..='7' | 'a' | 'f' | 'n' | 'r' | 't' | 'v' => format!("\\{c}"),
            _ if c.is_ascii_alphanumeric() => return Err(format!("unknown escape sequence \\{c}")),
            _ => format!("\\x{{{:X}}}", u32::from(c)),
        };
        self.output.push_str(&text);
        if c.is_digit(8) {
            for _ in 0..2 {
                self.output.extend(self.input.clone().next().filter(|c| c.is_digit(8)).and_then(|_| self.input.next()));
            }
        }
        Ok(!"dDwWsSpP".contains(c))
    }

    /// What stands in braces, or else the next few characters.
    fn argument(&mut self, length: usize) -> Result<String, String> {
        if !self.eat("{") {
            return Ok(self.input.by_ref().take(length).collect());
        }
        let inner = self.until("}", |c| c.is_ascii_alphanumeric() || c == '_' || c == '^');
        inner.map(str::to_owned).ok_or_else(|| "a brace is never closed".to_owned())
    }
}
