//! Translates a Java regular expression into the syntax of the `regex` and `fancy-regex` crates.
//!
//! The two differ in what `\w`, `.`, `$` and `(?i)` cover, so flags are applied here and never passed on.

use std::fmt::Write;

const LINE_ENDS: &str = r"\n\r\x{85}\x{2028}\x{2029}";
const ASCII_SPACE: &str = r"\t-\r\x{20}";
const HORIZONTAL_SPACE: &str = r"\x{20}\t\x{A0}\x{1680}\x{180E}\x{2000}-\x{200A}\x{202F}\x{205F}\x{3000}";
const VERTICAL_SPACE: &str = r"\n-\r\x{85}\x{2028}\x{2029}";

#[derive(Clone, Copy, Default)]
struct Flags {
    ignore_case: bool,
    unicode_case: bool,
    unicode_classes: bool,
    multiline: bool,
    dot_all: bool,
    unix_lines: bool,
    comments: bool,
}

pub enum Refusal {
    Malformed,
    /// Valid in Java.
    Unsupported(String),
}

type Parsed<T> = Result<T, Refusal>;

#[derive(Default)]
pub struct Translation {
    pub pattern: String,
    /// The text to look for, if the expression is nothing more.
    pub literal: Option<String>,
    pub group_names: Vec<(String, usize)>,
    pub groups: usize,
    /// Whether it has look-around, back-references, or atomic or possessive parts.
    pub backtracks: bool,
    /// Whether `pattern` is right only for text that does not end in a line terminator.
    pub assumes_no_final_line_end: bool,
}

/// With `exact` off, `$` becomes the end of the text, which needs no look-ahead.
pub fn translate(pattern: &str, ignore_case: bool, exact: bool) -> Parsed<Translation> {
    let flags = Flags { ignore_case, unicode_case: ignore_case, ..Flags::default() };
    let out = Translation { literal: Some(String::new()), ..Translation::default() };
    let mut translator = Translator { rest: pattern, flags, outer_flags: Vec::new(), exact, can_repeat: false, out };
    while let Some(c) = translator.next_token() {
        translator.item(c)?;
    }
    if translator.outer_flags.is_empty() { Ok(translator.out) } else { Err(Refusal::Malformed) }
}

struct Translator<'a> {
    rest: &'a str,
    flags: Flags,
    /// The flags to restore at the end of each open group.
    outer_flags: Vec<Flags>,
    exact: bool,
    can_repeat: bool,
    out: Translation,
}

enum Escape {
    Char(char),
    /// A bracketed class.
    Class(String),
}

impl<'a> Translator<'a> {
    fn next(&mut self) -> Parsed<char> {
        let c = self.rest.chars().next().ok_or(Refusal::Malformed)?;
        self.rest = &self.rest[c.len_utf8()..];
        Ok(c)
    }

    /// The next character that is not part of a comment.
    fn next_token(&mut self) -> Option<char> {
        loop {
            match self.next().ok()? {
                '#' if self.flags.comments => self.rest = self.rest.split_once('\n').map_or("", |(_, rest)| rest),
                ' ' | '\t'..='\r' if self.flags.comments => {}
                c => return Some(c),
            }
        }
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).inspect(|rest| self.rest = rest).is_some()
    }

    fn until(&mut self, end: char) -> Parsed<&'a str> {
        let (taken, rest) = self.rest.split_once(end).ok_or(Refusal::Malformed)?;
        self.rest = rest;
        Ok(taken)
    }

    /// What follows `\Q`.
    fn quoted(&mut self) -> &'a str {
        let (quoted, rest) = self.rest.split_once(r"\E").unwrap_or((self.rest, ""));
        self.rest = rest;
        quoted
    }

    fn emit(&mut self, text: &str) {
        self.out.pattern.push_str(text);
        self.out.literal = None;
    }

    fn emit_backtracking(&mut self, text: &str) {
        self.emit(text);
        self.out.backtracks = true;
    }

    fn emit_class(&mut self, class: &str) {
        if self.flags.ignore_case && self.flags.unicode_case {
            self.emit(&format!("(?i:{class})"))
        } else {
            self.emit(class)
        }
    }

    fn item(&mut self, c: char) -> Parsed<()> {
        let can_repeat = std::mem::replace(&mut self.can_repeat, !matches!(c, '(' | '|' | '*' | '+' | '?' | '{'));
        match c {
            '*' | '+' | '?' | '{' if !can_repeat => return Err(Refusal::Malformed),
            '*' | '+' | '?' | '{' => self.repetition(c)?,
            '(' => self.open_group()?,
            ')' => {
                self.flags = self.outer_flags.pop().ok_or(Refusal::Malformed)?;
                self.emit(")");
            }
            '|' => self.emit("|"),
            '[' => {
                let class = self.class()?;
                self.emit_class(&class);
            }
            '.' if self.flags.dot_all => self.emit("(?s:.)"),
            '.' => self.emit(&format!("[^{}]", self.line_ends())),
            '^' if self.flags.multiline => {
                self.emit_backtracking(&format!(r"(?:(?<![^{}]){}(?!\z))", self.line_ends(), self.not_inside_crlf()));
            }
            '^' => self.emit(r"\A"),
            '$' => self.line_end(self.flags.multiline),
            '\\' => self.escape()?,
            c => self.literal(c),
        }
        Ok(())
    }

    fn line_ends(&self) -> &'static str {
        if self.flags.unix_lines { r"\n" } else { LINE_ENDS }
    }

    fn not_inside_crlf(&self) -> &'static str {
        if self.flags.unix_lines { "" } else { r"(?!(?<=\r)\n)" }
    }

    fn line_end(&mut self, multiline: bool) {
        let (ends, guard) = (self.line_ends(), self.not_inside_crlf());
        if multiline {
            self.emit_backtracking(&format!("(?:(?![^{ends}]){guard})"));
        } else if self.exact {
            let crlf = if self.flags.unix_lines { "" } else { r"\r\n|" };
            self.emit_backtracking(&format!(r"(?:(?=(?:{crlf}[{ends}])?\z){guard})"));
        } else {
            self.emit(r"\z");
            self.out.assumes_no_final_line_end = true;
        }
    }

    fn literal(&mut self, c: char) {
        if self.flags.ignore_case && c.is_alphabetic() {
            self.emit_class(&format!("[{}]", self.range(c, c)));
        } else {
            _ = write!(self.out.pattern, r"\x{{{:X}}}", u32::from(c));
            self.out.literal.iter_mut().for_each(|literal| literal.push(c));
        }
    }

    /// The members of a class for a range, with the other case of its ASCII letters if case is ignored.
    fn range(&self, low: char, high: char) -> String {
        let range = |low: u32, high: u32| format!(r"\x{{{low:X}}}-\x{{{high:X}}}");
        let mut members = range(low.into(), high.into());
        for (first, last) in [('a', 'z'), ('A', 'Z')] {
            let (from, to) = (u32::from(low.max(first)), u32::from(high.min(last)));
            if self.flags.ignore_case && from <= to {
                members += &range(from ^ 0x20, to ^ 0x20);
            }
        }
        members
    }

    fn repetition(&mut self, c: char) -> Parsed<()> {
        if c == '{' {
            let bounds = self.until('}')?;
            let (least, most) = bounds.split_once(',').unwrap_or((bounds, ""));
            let count =
                |text: &str| text.parse::<u32>().ok().filter(|_| !text.starts_with('+')).ok_or(Refusal::Malformed);
            if count(least)? > if most.is_empty() { u32::MAX } else { count(most)? } {
                return Err(Refusal::Malformed);
            }
            self.emit(&format!("{{{bounds}}}"));
        } else {
            self.emit(c.encode_utf8(&mut [0; 4]));
        }
        if self.eat("?") {
            self.emit("?");
        } else if self.eat("+") {
            self.emit_backtracking("+");
        }
        Ok(())
    }

    fn open_group(&mut self) -> Parsed<()> {
        self.outer_flags.push(self.flags);
        if let Some(kind) = ["?=", "?!", "?<=", "?<!", "?>"].into_iter().find(|kind| self.eat(kind)) {
            self.emit_backtracking(&format!("({kind}"));
            return Ok(());
        }
        if self.eat("?<") {
            let name = self.until('>')?;
            let is_valid = name.starts_with(char::is_alphabetic) && name.chars().all(|c| c.is_ascii_alphanumeric());
            if !is_valid || self.named_group(name).is_ok() {
                return Err(Refusal::Malformed);
            }
            self.out.group_names.push((name.to_owned(), self.out.groups + 1));
        } else if self.eat("?") {
            return self.set_flags();
        }
        self.out.groups += 1;
        self.emit("(");
        Ok(())
    }

    fn named_group(&self, name: &str) -> Parsed<usize> {
        self.out.group_names.iter().find(|(known, _)| known == name).map(|(_, group)| *group).ok_or(Refusal::Malformed)
    }

    fn set_flags(&mut self) -> Parsed<()> {
        let mut on = true;
        loop {
            match self.next()? {
                'i' => self.flags.ignore_case = on,
                'u' => self.flags.unicode_case = on,
                'U' => (self.flags.unicode_classes, self.flags.unicode_case) = (on, on),
                'm' => self.flags.multiline = on,
                's' => self.flags.dot_all = on,
                'd' => self.flags.unix_lines = on,
                'x' => self.flags.comments = on,
                '-' if on => on = false,
                ':' => break self.emit("(?:"),
                ')' => break self.outer_flags.truncate(self.outer_flags.len() - 1),
                _ => return Err(Refusal::Malformed),
            }
        }
        Ok(())
    }

    fn escape(&mut self) -> Parsed<()> {
        match self.next()? {
            'Q' => self.quoted().chars().for_each(|c| self.literal(c)),
            c @ ('b' | 'B' | 'A' | 'z') => self.emit(&format!(r"\{c}")),
            'Z' => self.line_end(false),
            'R' => self.emit(&format!(r"(?:\r\n|[{VERTICAL_SPACE}])")),
            'G' => self.emit_backtracking(r"\G"),
            'X' => return Err(Refusal::Unsupported(r"\X".to_owned())),
            'k' if self.eat("<") => {
                let name = self.until('>')?;
                self.back_reference(self.named_group(name)?);
            }
            first @ '1'..='9' => {
                // Further digits belong to the number only while such a group exists.
                let mut group = first as usize - '0' as usize;
                while let Some(digit) = self.rest.chars().next().and_then(|c| c.to_digit(10))
                    && group * 10 + digit as usize <= self.out.groups
                {
                    (group, self.rest) = (group * 10 + digit as usize, &self.rest[1..]);
                }
                self.back_reference(group);
            }
            c => match self.character_escape(c)? {
                Escape::Char(c) => self.literal(c),
                Escape::Class(class) => self.emit(&class),
            },
        }
        Ok(())
    }

    fn back_reference(&mut self, group: usize) {
        self.emit_backtracking(&format!(r"(?{}:\k<{group}>)", if self.flags.ignore_case { "i" } else { "" }));
    }

    /// The escapes that mean the same inside and outside a class.
    fn character_escape(&mut self, c: char) -> Parsed<Escape> {
        let unicode = self.flags.unicode_classes;
        let members = match c.to_ascii_lowercase() {
            lower @ ('d' | 's' | 'w') if unicode => format!(r"\{lower}"),
            'd' => "0-9".to_owned(),
            's' => ASCII_SPACE.to_owned(),
            'w' => "0-9A-Za-z_".to_owned(),
            'h' => HORIZONTAL_SPACE.to_owned(),
            'v' => VERTICAL_SPACE.to_owned(),
            'p' if self.eat("{") => property(self.until('}')?, self.flags)?,
            'p' => property(&self.next()?.to_string(), self.flags)?,
            _ => return self.single_character(c).map(Escape::Char),
        };
        Ok(Escape::Class(format!("[{}{members}]", if c.is_uppercase() { "^" } else { "" })))
    }

    fn single_character(&mut self, c: char) -> Parsed<char> {
        let code = match c {
            't' => 0x09,
            'n' => 0x0A,
            'r' => 0x0D,
            'f' => 0x0C,
            'a' => 0x07,
            'e' => 0x1B,
            'c' => u32::from(self.next()?) ^ 0x40,
            '0' => {
                let most = if self.rest.starts_with(['0', '1', '2', '3']) { 3 } else { 2 };
                self.number(self.rest.chars().take(most).take_while(|c| c.is_digit(8)).count(), 8)?
            }
            'x' if self.eat("{") => u32::from_str_radix(self.until('}')?, 16).map_err(|_| Refusal::Malformed)?,
            'x' => self.number(2, 16)?,
            'u' => match self.number(4, 16)? {
                high @ 0xD800..0xDC00 if self.eat(r"\u") => {
                    0x10000 + ((high & 0x3FF) << 10) + (self.number(4, 16)? & 0x3FF)
                }
                unit => unit,
            },
            'N' => return Err(Refusal::Unsupported(r"\N".to_owned())),
            _ if c.is_ascii_alphanumeric() => return Err(Refusal::Malformed),
            _ => c.into(),
        };
        char::from_u32(code).ok_or_else(|| Refusal::Unsupported("half of a surrogate pair".to_owned()))
    }

    fn number(&mut self, digits: usize, radix: u32) -> Parsed<u32> {
        let (number, rest) = self.rest.split_at_checked(digits).ok_or(Refusal::Malformed)?;
        self.rest = rest;
        u32::from_str_radix(number, radix).map_err(|_| Refusal::Malformed)
    }

    /// What follows `[`, to the matching `]`.
    fn class(&mut self) -> Parsed<String> {
        let (mut class, mut depth, mut c) = (String::new(), 0, '[');
        loop {
            let is_first = class.ends_with(['[', '^']);
            match c {
                '[' => {
                    class += if self.eat("^") { "[^" } else { "[" };
                    depth += 1;
                }
                ']' if !is_first => {
                    class.push(']');
                    depth -= 1;
                }
                '&' if self.eat("&") => class += if is_first || self.rest.starts_with(']') { "" } else { "&&" },
                '\\' if self.eat("Q") => self.quoted().chars().for_each(|c| class += &self.range(c, c)),
                _ => class += &self.class_member(c)?,
            }
            if depth == 0 {
                return Ok(class);
            }
            c = self.next_token().ok_or(Refusal::Malformed)?;
        }
    }

    fn class_member(&mut self, c: char) -> Parsed<String> {
        let low = match self.class_atom(c)? {
            Escape::Char(low) => low,
            Escape::Class(class) => return Ok(class),
        };
        if self.rest.starts_with("-]") || self.rest.starts_with("-[") || !self.eat("-") {
            return Ok(self.range(low, low));
        }
        match self.next().and_then(|c| self.class_atom(c))? {
            Escape::Char(high) if low <= high => Ok(self.range(low, high)),
            _ => Err(Refusal::Malformed),
        }
    }

    fn class_atom(&mut self, c: char) -> Parsed<Escape> {
        if c == '\\' { self.next().and_then(|c| self.character_escape(c)) } else { Ok(Escape::Char(c)) }
    }
}

/// The members of the class `\p{name}`.
fn property(name: &str, flags: Flags) -> Parsed<String> {
    let (is_unicode, bare) = name.strip_prefix("Is").map_or((flags.unicode_classes, name), |bare| (true, bare));
    let (ascii, unicode) = match bare {
        "Lower" | "Upper" if flags.ignore_case => ("[:alpha:]", r"\p{Cased}"),
        "Lower" => ("[:lower:]", r"\p{Lowercase}"),
        "Upper" => ("[:upper:]", r"\p{Uppercase}"),
        "Alpha" => ("[:alpha:]", r"\p{Alphabetic}"),
        "Digit" => ("[:digit:]", r"\p{Nd}"),
        "Alnum" => ("[:alnum:]", r"\p{Alphabetic}\p{Nd}"),
        "Punct" => ("[:punct:]", r"\p{P}"),
        "Graph" => ("[:graph:]", r"[^\s\p{Cc}\p{Cn}]"),
        "Print" => ("[:print:]", r"[^\p{Zl}\p{Zp}\p{Cc}\p{Cn}]"),
        "Blank" => ("[:blank:]", r"\t\p{Zs}"),
        "Cntrl" => ("[:cntrl:]", r"\p{Cc}"),
        "XDigit" => ("[:xdigit:]", r"\p{Nd}\p{Hex_Digit}"),
        "Space" => (ASCII_SPACE, r"\s"),
        _ => return unicode_property(name, bare),
    };
    Ok(if is_unicode { unicode } else { ascii }.to_owned())
}

fn unicode_property(name: &str, bare: &str) -> Parsed<String> {
    let members = match bare {
        "ASCII" | "InBasicLatin" | "InBasic_Latin" => "[:ascii:]",
        "L1" => r"\x{0}-\x{FF}",
        "LD" | "javaLetterOrDigit" => r"\p{L}\p{Nd}",
        "javaLowerCase" => r"\p{Lowercase}",
        "javaUpperCase" => r"\p{Uppercase}",
        "javaLetter" => r"\p{L}",
        "javaDigit" => r"\p{Nd}",
        "javaAlphabetic" => r"\p{Alphabetic}",
        "javaSpaceChar" => r"\p{Z}",
        "javaWhitespace" => r"\t-\r\x{1C}-\x{1F}[\p{Z}&&[^\x{A0}\x{2007}\x{202F}]]",
        "InCombiningDiacriticalMarks" | "InCOMBINING_DIACRITICAL_MARKS" => r"\x{300}-\x{36F}",
        "InGreek" => r"\x{370}-\x{3FF}",
        "InCyrillic" => r"\x{400}-\x{4FF}",
        "InHebrew" => r"\x{590}-\x{5FF}",
        "InArabic" => r"\x{600}-\x{6FF}",
        "InHiragana" => r"\x{3040}-\x{309F}",
        "InKatakana" => r"\x{30A0}-\x{30FF}",
        "InCJKUnifiedIdeographs" | "InCJK_Unified_Ideographs" => r"\x{4E00}-\x{9FFF}",
        _ if ["In", "java", "blk=", "block="].iter().any(|prefix| name.starts_with(prefix)) => {
            return Err(Refusal::Unsupported(format!(r"\p{{{name}}}")));
        }
        // Java takes a script or a binary property only with `Is` or a key.
        _ if name != bare || name.len() <= 2 || name.contains('=') => return Ok(format!(r"\p{{{bare}}}")),
        _ => return Err(Refusal::Malformed),
    };
    Ok(members.to_owned())
}
