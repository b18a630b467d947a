//! `firesteel sql`.

use std::io::Write;
use std::path::PathBuf;

use firesteel_syntax::split_statements;

use super::Outcome;
use crate::{Builder, Show};

#[derive(clap::Args)]
pub(super) struct Sql {
    /// Statements, separated by semicolons. Without this or a file, they are read from standard input.
    #[arg(short = 'e', long = "execute", value_name = "SQL", conflicts_with = "file", allow_hyphen_values = true)]
    text: Option<String>,
    /// A file of statements.
    #[arg(short, long)]
    file: Option<PathBuf>,
    /// A setting. It may be repeated.
    #[arg(long, value_name = "KEY=VALUE")]
    conf: Vec<String>,
    #[command(flatten)]
    engine: Builder,
}

impl Sql {
    pub fn run(self) -> Outcome {
        let text = match (self.text, self.file) {
            (Some(text), _) => text,
            (_, Some(file)) => {
                std::fs::read_to_string(&file).map_err(|cause| format!("Cannot read {}: {cause}.", file.display()))?
            }
            _ => std::io::read_to_string(std::io::stdin())?,
        };
        let spark = self.engine.session()?;
        for setting in &self.conf {
            let (key, value) = setting.split_once('=').ok_or_else(|| format!("{setting} is not KEY=VALUE."))?;
            spark.set_conf(key, value)?;
        }
        for statement in split_statements(&text)? {
            let result = spark.sql(statement)?;
            if !result.schema()?.is_empty() {
                let table = result.show_string(Show { rows: usize::MAX, truncate: 0, vertical: false })?;
                std::io::stdout().write_all(table.as_bytes())?;
            }
        }
        Ok(0)
    }
}
