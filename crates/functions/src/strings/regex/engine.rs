//! Runs a Java regular expression on the cheapest engine that can.

use std::cell::{OnceCell, RefCell};
use std::ops::Range;

use firesteel_plan::backend::Cancel;
use firesteel_plan::text::quote_string;
use firesteel_plan::{Error, Result, error};
use memchr::memmem::Finder;

use super::syntax::{Refusal, Translation, translate};

/// The steps after which a search with look-around or back-references gives up.
const BACKTRACK_LIMIT: usize = 100_000_000;

pub struct JavaRegex {
    source: String,
    ignore_case: bool,
    translation: Translation,
    engine: Engine,
    /// For text that ends in a line terminator, if `engine` cannot handle that.
    exact_engine: OnceCell<Engine>,
}

enum Engine {
    Literal(Box<Finder<'static>>),
    Automaton(regex::Regex, RefCell<regex::CaptureLocations>),
    Backtracking(Box<fancy_regex::Regex>),
}

/// Where each group matched. The whole match is first.
pub type Groups = [Option<Range<usize>>];

impl JavaRegex {
    /// `None` if `pattern` is malformed.
    pub fn new(pattern: &str, ignore_case: bool) -> Result<Option<Self>> {
        let translation = match translate(pattern, ignore_case, false) {
            Ok(translation) => translation,
            Err(Refusal::Malformed) => return Ok(None),
            Err(Refusal::Unsupported(what)) => {
                return Err(Error::not_built(format_args!("{what} in a regular expression")));
            }
        };
        let engine = Engine::new(&translation, pattern)?;
        Ok(engine.map(|engine| Self {
            source: pattern.to_owned(),
            ignore_case,
            translation,
            engine,
            exact_engine: OnceCell::new(),
        }))
    }

    /// Like [`Self::new`], for the functions in which a malformed pattern has no condition of its own.
    pub fn or_illegal_argument(pattern: &str, ignore_case: bool) -> Result<Self> {
        Self::new(pattern, ignore_case)?.ok_or_else(|| {
            error!(IllegalArgument, "", "{pattern} is not a valid regular expression.", pattern = quote_string(pattern))
        })
    }

    /// Not counting the whole match.
    pub fn group_count(&self) -> usize {
        self.translation.groups
    }

    pub fn named_group(&self, name: &str) -> Option<usize> {
        self.translation.group_names.iter().find(|(known, _)| known == name).map(|(_, group)| *group)
    }

    fn engine_for(&self, text: &str) -> Result<&Engine> {
        if !(self.translation.assumes_no_final_line_end
            && text.ends_with(['\n', '\r', '\u{85}', '\u{2028}', '\u{2029}']))
        {
            return Ok(&self.engine);
        }
        if let Some(engine) = self.exact_engine.get() {
            return Ok(engine);
        }
        let translation = translate(&self.source, self.ignore_case, true).ok();
        let engine = translation.map(|translation| Engine::new(&translation, &self.source)).transpose()?.flatten();
        let engine = engine.ok_or_else(|| unsupported(&self.source))?;
        Ok(self.exact_engine.get_or_init(|| engine))
    }

    pub fn is_match(&self, text: &str) -> Result<bool> {
        match self.engine_for(text)? {
            Engine::Automaton(regex, _) => Ok(regex.is_match(text)),
            engine => engine.search(text, 0, &mut [None]),
        }
    }

    /// Where `group` is in the first match; `None` if there is no match, and empty if the group took no part.
    pub fn first(&self, text: &str, group: usize) -> Result<Option<Range<usize>>> {
        let mut found = None;
        self.for_each(text, 0, group, |groups| {
            found = Some(groups[group].clone().unwrap_or_default());
            Ok(false)
        })?;
        Ok(found)
    }

    /// Visits the matches from the byte `from`, with their groups up to `last_group`, while `visit` returns true.
    /// As in Java, an empty match may directly follow another match.
    pub fn for_each(
        &self,
        text: &str,
        mut from: usize,
        last_group: usize,
        mut visit: impl FnMut(&Groups) -> Result<bool>,
    ) -> Result<()> {
        let (engine, mut few, mut many) = (self.engine_for(text)?, [const { None }; 4], Vec::new());
        let groups = few.get_mut(..=last_group).unwrap_or_else(|| {
            many.resize(last_group + 1, None);
            &mut many
        });
        while from <= text.len() && engine.search(text, from, groups)? && visit(groups)? {
            let whole = groups[0].clone().unwrap_or_default();
            let step = if whole.is_empty() { text[whole.end..].chars().next().map_or(1, char::len_utf8) } else { 0 };
            from = whole.end + step;
        }
        Ok(())
    }
}

fn unsupported(pattern: &str) -> Error {
    Error::not_built(format_args!("the regular expression {}", quote_string(pattern)))
}

impl Engine {
    fn new(translation: &Translation, source: &str) -> Result<Option<Self>> {
        if let Some(literal) = &translation.literal {
            return Ok(Some(Self::Literal(Finder::new(literal).into_owned().into())));
        }
        if translation.backtracks {
            let regex = fancy_regex::RegexBuilder::new(&translation.pattern).backtrack_limit(BACKTRACK_LIMIT).build();
            return regex.map(|regex| Some(Self::Backtracking(regex.into()))).map_err(|_| unsupported(source));
        }
        match regex::Regex::new(&translation.pattern) {
            Ok(regex) => {
                let locations = regex.capture_locations().into();
                Ok(Some(Self::Automaton(regex, locations)))
            }
            Err(regex::Error::Syntax(_)) => Ok(None),
            Err(_) => Err(unsupported(source)),
        }
    }

    /// Fills `groups` from the first match at or after `from`, if there is one.
    fn search(&self, text: &str, from: usize, groups: &mut Groups) -> Result<bool> {
        match self {
            Self::Literal(finder) => {
                let start = finder.find(&text.as_bytes()[from..]).map(|at| from + at);
                groups[0] = start.map(|start| start..start + finder.needle().len());
            }
            Self::Automaton(regex, _) if groups.len() == 1 => {
                groups[0] = regex.find_at(text, from).map(|found| found.range())
            }
            Self::Automaton(regex, locations) => {
                let mut locations = locations.borrow_mut();
                if regex.captures_read_at(&mut locations, text, from).is_none() {
                    return Ok(false);
                }
                for (index, group) in groups.iter_mut().enumerate() {
                    *group = locations.get(index).map(|(start, end)| start..end);
                }
            }
            Self::Backtracking(regex) => {
                let gave_up =
                    |cause| error!(Runtime, "", "A regular expression is too costly to match: {cause}.", cause = cause);
                Cancel::check_watched()?;
                let Some(captures) = regex.captures_from_pos(text, from).map_err(gave_up)? else { return Ok(false) };
                for (index, group) in groups.iter_mut().enumerate() {
                    *group = captures.get(index).map(|found| found.range());
                }
            }
        }
        Ok(groups[0].is_some())
    }
}
