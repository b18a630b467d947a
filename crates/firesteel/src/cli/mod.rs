//! The command line, for both the Rust binary and the Python package's script.

mod serve;
mod sql;

use std::ffi::OsString;

use clap::Parser;

type Outcome = Result<u8, Box<dyn std::error::Error>>;

/// Spark SQL and PySpark without a JVM.
#[derive(Parser)]
#[command(name = "firesteel", bin_name = "firesteel", version)]
enum Command {
    /// Runs a PySpark program, unchanged, on the embedded engine.
    Run(Run),
    /// Serves Spark Connect.
    Serve(serve::Serve),
    /// Runs SQL and prints the results.
    Sql(sql::Sql),
}

#[derive(clap::Args)]
struct Run {
    /// A script, or `-m` and a module, and then its arguments. `--warehouse DIR` and `--conf KEY=VALUE` go first.
    #[arg(required = true, trailing_var_arg = true, allow_hyphen_values = true)]
    program: Vec<OsString>,
}

/// Runs a command line, whose first word is the program's name, and gives the exit status.
pub fn main(args: impl IntoIterator<Item = OsString>) -> u8 {
    let outcome = match Command::try_parse_from(args) {
        Ok(Command::Run(run)) => run.in_python(),
        Ok(Command::Serve(serve)) => serve.run(),
        Ok(Command::Sql(sql)) => sql.run(),
        Err(usage) => usage.print().map(|()| usage.exit_code() as u8).map_err(Into::into),
    };
    outcome.unwrap_or_else(|error| {
        eprintln!("{error}");
        1
    })
}

impl Run {
    /// The Python package handles `run` itself, so only the Rust binary gets here.
    fn in_python(self) -> Outcome {
        let python = std::env::var_os("PYSPARK_PYTHON").unwrap_or_else(|| "python3".into());
        let status = std::process::Command::new(&python).args(["-m", "firesteel", "run"]).args(self.program).status();
        let status = status.map_err(|cause| format!("Cannot start {}: {cause}.", python.display()))?;
        Ok(status.code().map_or(1, |code| code as u8))
    }
}
