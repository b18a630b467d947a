//! The columns of a relation, as names reach them.

use std::sync::Arc;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use firesteel_plan::expr::ColumnMap;
use firesteel_plan::text::quote_parts;
use firesteel_plan::{Column, ColumnId, Error, Expr, Named, Result, Settings, error, fail};
use firesteel_syntax::Ident;
use foldhash::HashMap;
use itertools::{Either, Itertools};

/// A column with the table name that may precede it.
#[derive(Clone)]
pub struct Attribute {
    pub column: Column,
    /// A reference to `column`, shared by every select list that passes it on.
    pub expr: Expr,
    pub qualifier: Option<Arc<[Ident]>>,
    pub access: Access,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Plain,
    /// Repeats an earlier column under another id, so its name is not ambiguous.
    Duplicate,
    /// A key that a USING join hid: only `t.key` and `t.*` reach it.
    Qualified,
    /// `_metadata`: its name reaches it, but no star does.
    Metadata,
}

impl Attribute {
    pub fn new(column: &Column) -> Self {
        Self { column: column.clone(), expr: column.expr(), qualifier: None, access: Access::Plain }
    }

    /// The same attribute for another column, or for the same one with another name or nullability.
    pub fn with_column(&self, column: &Column) -> Self {
        let (old, new) = (&self.column, column);
        let is_same = old.id == new.id && old.field == new.field;
        if is_same { self.clone() } else { Self { column: column.clone(), expr: column.expr(), ..self.clone() } }
    }

    pub fn named(&self) -> Named {
        Named { expr: self.expr.clone(), column: self.column.clone() }
    }

    pub fn full_name(&self) -> Vec<Ident> {
        self.qualifier.iter().flat_map(|parts| parts.iter()).chain([&self.column.name]).cloned().collect()
    }

    pub fn is_qualified_by(&self, parts: &[Ident], settings: &Settings) -> bool {
        let own = self.qualifier.as_deref().unwrap_or_default();
        own.len() >= parts.len() && own.iter().rev().zip(parts.iter().rev()).all(|(a, b)| settings.same_name(a, b))
    }
}

#[derive(Default)]
pub struct Names {
    /// One for each column of the plan's output.
    pub visible: Vec<Attribute>,
    /// Columns that are not in the output, but can be brought into it.
    pub hidden: Vec<Attribute>,
    lookups: AtomicUsize,
    index: OnceLock<Index>,
}

/// Positions in [`Names::visible`].
struct Index {
    by_name: HashMap<String, Vec<usize>>,
    by_id: ColumnMap<usize>,
}

/// The attribute that a name starts with, and the field names that follow it.
pub type Match<'a, 'n> = (&'a Attribute, &'n [Ident]);

impl Names {
    pub fn new(visible: Vec<Attribute>, hidden: Vec<Attribute>) -> Self {
        Self { visible, hidden, ..Self::default() }
    }

    pub fn unqualified(columns: &[Column]) -> Self {
        Self::new(columns.iter().map(Attribute::new).collect(), Vec::new())
    }

    /// Scanning is cheaper until a wide relation has been searched many times.
    fn index(&self) -> Option<&Index> {
        const WORTHWHILE: usize = 32;
        let lookups = self.lookups.fetch_add(1, Ordering::Relaxed);
        (self.visible.len().min(lookups) > WORTHWHILE).then(|| {
            self.index.get_or_init(|| {
                let mut index = Index { by_name: HashMap::default(), by_id: ColumnMap::default() };
                for (at, attribute) in self.visible.iter().enumerate() {
                    index.by_name.entry(attribute.column.name.to_lowercase()).or_default().push(at);
                    index.by_id.entry(attribute.column.id).or_insert(at);
                }
                index
            })
        })
    }

    pub fn visible_by_id(&self, id: ColumnId) -> Option<&Attribute> {
        match self.index() {
            Some(index) => index.by_id.get(&id).map(|at| &self.visible[*at]),
            None => self.visible.iter().find(|attribute| attribute.column.id == id),
        }
    }

    pub fn by_id(&self, id: ColumnId) -> Option<&Attribute> {
        self.visible_by_id(id).or_else(|| self.hidden.iter().find(|attribute| attribute.column.id == id))
    }

    /// The visible attributes whose own name is `name`.
    pub fn called<'a>(&'a self, name: &str, settings: &Settings) -> Vec<&'a Attribute> {
        let candidates = match self.index() {
            Some(index) => {
                Either::Left(index.by_name.get(&name.to_lowercase()).into_iter().flatten().map(|at| &self.visible[*at]))
            }
            None => Either::Right(self.visible.iter()),
        };
        candidates.filter(|attribute| settings.same_name(&attribute.column.name, name)).collect()
    }

    /// Prefers a visible column to a hidden one, and a longer qualifier to a shorter one.
    pub fn find<'n>(&self, name: &'n [Ident], settings: &Settings) -> Result<Option<Match<'_, 'n>>> {
        match Self::find_among(name, settings, |part, _| self.called(part, settings))? {
            None => self.find_hidden(name, settings),
            found => Ok(found),
        }
    }

    pub fn find_hidden<'n>(&self, name: &'n [Ident], settings: &Settings) -> Result<Option<Match<'_, 'n>>> {
        Self::find_among(name, settings, |part, is_qualified| {
            let reachable = self.hidden.iter().filter(|hidden| is_qualified || hidden.access != Access::Qualified);
            reachable.filter(|hidden| settings.same_name(&hidden.column.name, part)).collect()
        })
    }

    fn find_among<'a, 'n>(
        name: &'n [Ident],
        settings: &Settings,
        called: impl Fn(&str, bool) -> Vec<&'a Attribute>,
    ) -> Result<Option<Match<'a, 'n>>> {
        for at in (0..name.len()).rev() {
            let mut found = called(&name[at], at > 0);
            found.retain(|attribute| attribute.is_qualified_by(&name[..at], settings));
            if found.iter().any(|attribute| attribute.access != Access::Duplicate) {
                found.retain(|attribute| attribute.access != Access::Duplicate);
            }
            let Some(first) = found.first() else { continue };
            if found.iter().any(|other| other.column != first.column) {
                let all = found.iter().map(|attribute| quote_parts(&attribute.full_name())).sorted().join(", ");
                fail!(
                    Analysis,
                    "AMBIGUOUS_REFERENCE",
                    "{name} could mean any of {referenceNames}.",
                    name = quote_parts(name),
                    referenceNames = format!("[{all}]")
                );
            }
            return Ok(Some((first, &name[at + 1..])));
        }
        Ok(None)
    }

    /// The error for a name that is none of these, with the nearest ones.
    pub fn unresolved(&self, name: &[Ident]) -> Error {
        let object = quote_parts(name);
        if self.visible.is_empty() {
            return error!(
                Analysis,
                "UNRESOLVED_COLUMN.WITHOUT_SUGGESTION",
                "There is no column, variable or parameter named {objectName}.",
                objectName = object
            );
        }
        let ordered = self.visible.iter().unique_by(|it| it.column.id).sorted_by_key(|it| &it.column.name);
        let candidates: Vec<Vec<Ident>> = ordered.map(Attribute::full_name).collect();
        let shares_prefix =
            |kept: usize| candidates.iter().map(|parts| &parts[..parts.len().saturating_sub(kept)]).all_equal();
        let kept = (name.len()..=2).find(|kept| shares_prefix(*kept)).unwrap_or(usize::MAX);
        let shown = candidates.iter().map(|parts| quote_parts(&parts[parts.len().saturating_sub(kept)..]));
        let written = name.join(".");
        let proposal = shown.sorted_by_cached_key(|shown| strsim::levenshtein(shown, &written)).take(5).join(", ");
        let hint = header_hint(&self.visible.iter().map(|it| &*it.column.name).collect_vec(), &written);
        error!(
            Analysis,
            "UNRESOLVED_COLUMN.WITH_SUGGESTION",
            "There is no column, variable or parameter named {objectName}. The nearest names are [{proposal}].{hint}",
            objectName = object,
            proposal = proposal
        )
    }
}

/// Advice for when the columns look like the header of a CSV file that was read with the wrong options.
fn header_hint(columns: &[&str], wanted: &str) -> String {
    let is_joined = |separator: &char| {
        let mut names =
            columns.iter().filter(|column| column.contains(*separator)).flat_map(|column| column.split(*separator));
        names.any(|name| name.trim_matches(['"', ' ']).eq_ignore_ascii_case(wanted))
    };
    match ([';', '\t', '|', ','].into_iter().find(is_joined), columns) {
        (Some(separator), _) => format!(" If this is a CSV file, read it with the option sep={separator:?}."),
        (_, ["_c0", ..]) => " If this is a CSV file with a header, read it with the option header=true.".to_owned(),
        (_, [title, rest @ ..]) if rest.first().map_or(title.contains(' '), |second| *second == "_c1") => {
            let first = title.chars().next().unwrap_or('#');
            format!(" If this is a CSV file with a title, the option comment={first:?} skips lines that start so.")
        }
        _ => String::new(),
    }
}
