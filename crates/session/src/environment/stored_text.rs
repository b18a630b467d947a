//! Keeps the SQL of views and functions meaning what it meant when it was written.

use firesteel_analyzer::{Definition, Origin};
use firesteel_plan::catalog::{Properties, StoredText};
use firesteel_plan::settings::{ANSI, TIME_ZONE};
use firesteel_plan::{Collation, Result, Settings};
use firesteel_syntax::Name;

use super::{Entry, QualifiedName, Uses};
use crate::SparkSession;
use crate::settings::{Effect, Setting};

/// The temporary views that a text names, as a JSON array. One that is made later does not hide a table from it.
const VISIBLE_VIEWS: &str = "spark.firesteel.visibleTemporaryViews";

/// Whether a setting can change what SQL means, rather than how it runs.
fn is_captured(key: &str) -> bool {
    let Some(topic) = key.strip_prefix("spark.sql.") else { return false };
    let runs_differently =
        ["optimizer.", "execution.", "shuffle.", "adaptive."].iter().any(|area| topic.starts_with(area));
    !runs_differently && Setting::find(key).is_some_and(|setting| setting.effect == Effect::Honoured)
}

fn capture(settings: &Settings) -> Properties {
    let fixed = [(ANSI, if settings.ansi() { "true" } else { "false" }), (TIME_ZONE, settings.time_zone().name())];
    let captured = settings.entries().filter(|(key, _)| is_captured(key)).chain(fixed);
    captured.map(|(key, value)| (key.to_owned(), value.to_owned())).collect()
}

pub fn sees_view(origin: &Origin, view: &Entry) -> bool {
    let listed = origin.settings.get(VISIBLE_VIEWS).and_then(|json| serde_json::from_str::<Vec<String>>(json).ok());
    origin.sees_temporary && listed.is_none_or(|views| views.contains(&view.table.quoted()))
}

impl SparkSession {
    /// `uses` is what the text looked up, once it has been analyzed.
    pub(crate) fn stored_text(&self, text: &str, uses: Option<&Uses>) -> StoredText {
        let mut settings = capture(&self.settings());
        if let Some(uses) = uses {
            let views = uses.temporary.iter().filter(|(kind, _)| *kind == "VIEW").map(|(_, name)| name.as_str());
            settings.insert(VISIBLE_VIEWS.to_owned(), serde_json::Value::from_iter(views).to_string());
        }
        StoredText { text: text.to_owned(), database: self.current_database(), settings }
    }

    pub(crate) fn definition(&self, name: Name, stored: &StoredText, collation: Option<&str>) -> Result<Definition> {
        let current = self.settings();
        let mut settings = current.clone();
        for (key, _) in current.entries().filter(|(key, _)| is_captured(key) && !stored.settings.contains_key(*key)) {
            settings = settings.with(key, None)?;
        }
        for (key, value) in stored.settings.iter().filter(|(key, value)| current.get(key) != Some(value)) {
            settings = settings.with(key, Some(value))?;
        }
        Ok(Definition {
            is_temporary: name.len() < 3,
            name,
            text: stored.text.clone(),
            settings,
            database: stored.database.clone(),
            collation: collation.map(Collation::parse).transpose()?,
        })
    }
}
