//! What the service keeps for one client's session.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use firesteel_plan::{Error, Plan, Result, error, fail};
use firesteel_session::SparkSession;
use parking_lot::Mutex;
use uuid::Uuid;

use crate::Failure;
use crate::artifacts::Artifacts;
use crate::convert::PlanCache;
use crate::failure::has_more_details;
use crate::operation::Operation;

/// How long a result waits for a client that has lost its stream.
const REATTACH_PATIENCE: Duration = Duration::from_secs(5 * 60);
const MAX_KEPT_ERRORS: usize = 32;

pub(crate) struct Client {
    pub id: String,
    /// Tells the client if the session behind its id has been replaced.
    pub server_id: String,
    pub spark: SparkSession,
    pub plans: Mutex<PlanCache>,
    pub artifacts: Mutex<Artifacts>,
    /// Checkpoints, by the id that the client was given.
    pub stored: Mutex<HashMap<String, Plan>>,
    /// The plan id and table name of each `createTable` that has run.
    pub created_tables: Mutex<HashSet<(i64, String)>>,
    operations: Mutex<HashMap<String, Arc<Operation>>>,
    errors: Mutex<VecDeque<(String, Error)>>,
    used_at: Mutex<Instant>,
}

impl Client {
    pub fn new(id: String, spark: SparkSession) -> Self {
        let (plans, artifacts, stored, created_tables, operations, errors) = Default::default();
        let (server_id, used_at) = (Uuid::new_v4().to_string(), Instant::now().into());
        Self { id, server_id, spark, plans, artifacts, stored, created_tables, operations, errors, used_at }
    }

    pub fn touch(&self) {
        *self.used_at.lock() = Instant::now();
    }

    /// Ends the operations that nobody will read, and tells for how long nothing has happened.
    pub fn sweep(&self) -> Duration {
        let mut operations = self.operations.lock();
        for (_, operation) in operations.extract_if(|_, operation| operation.is_abandoned(REATTACH_PATIENCE)) {
            operation.interrupt();
        }
        if operations.is_empty() { self.used_at.lock().elapsed() } else { Duration::ZERO }
    }

    pub fn add_operation(&self, operation: &Arc<Operation>) -> Result<()> {
        self.sweep();
        let (mut operations, id) = (self.operations.lock(), &operation.id);
        if operations.contains_key(id) {
            fail!(
                Spark,
                "INVALID_HANDLE.OPERATION_ALREADY_EXISTS",
                "Operation {handle} has begun already.",
                handle = id
            );
        }
        operations.insert(id.clone(), operation.clone());
        Ok(())
    }

    pub fn operation(&self, id: &str) -> Result<Arc<Operation>> {
        let found = self.operations.lock().get(id).cloned();
        found.ok_or_else(|| {
            error!(Spark, "INVALID_HANDLE.OPERATION_NOT_FOUND", "No operation is {handle}.", handle = id)
        })
    }

    pub fn operations(&self) -> Vec<Arc<Operation>> {
        self.operations.lock().values().cloned().collect()
    }

    pub fn release_operation(&self, id: &str) {
        if let Some(operation) = self.operations.lock().remove(id) {
            operation.interrupt();
        }
    }

    /// Gives the ids of those that were running.
    pub fn interrupt(&self, chosen: impl Fn(&Operation) -> bool) -> Vec<String> {
        let stopped = self.operations().into_iter().filter(|operation| chosen(operation) && operation.interrupt());
        stopped.map(|operation| operation.id.clone()).collect()
    }

    /// Keeps the error for `FetchErrorDetails` if a status cannot hold all of it.
    pub fn failure(&self, error: Error) -> Failure {
        if !has_more_details(&error) {
            return error.into();
        }
        let (mut errors, id) = (self.errors.lock(), Uuid::new_v4().to_string());
        let failure = Failure::new(&error, Some(id.clone()));
        errors.truncate(MAX_KEPT_ERRORS);
        errors.push_front((id, error));
        failure
    }

    pub fn error(&self, id: &str) -> Option<Error> {
        self.errors.lock().iter().find(|(key, _)| key == id).map(|(_, error)| error.clone())
    }
}
