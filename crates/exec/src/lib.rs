//! Runs physical plans on this machine's cores.
//!
//! Lowering turns each operator into a [`node::Node`]: a function from a partition number to an iterator of batches.
//! It makes no decision that EXPLAIN does not show, and knows nothing of SQL, names or the catalog.

mod aggregate;
mod context;
mod exchange;
mod expressions;
mod generate;
mod join;
mod keys;
mod leaves;
mod limit;
mod lower;
mod memory;
mod node;
mod poisson;
mod profile;
mod python;
mod recursion;
mod sample;
mod scan;
mod sort;
mod spool;
mod tasks;
mod window;
mod write;

use std::sync::Arc;

use firesteel_plan::backend::{Backend, Batches, Job};
use firesteel_plan::{Library, PhysicalPlan, Result};

use crate::context::Context;
use crate::lower::Lowering;
use crate::memory::Memory;
pub use crate::python::use_python;

pub struct LocalBackend {
    library: Arc<dyn Library>,
    memory: Memory,
    threads: usize,
}

impl LocalBackend {
    /// Uses every core, and a share of the machine's or the container's memory.
    pub fn new(library: Arc<dyn Library>) -> Self {
        let threads = std::thread::available_parallelism().map_or(1, usize::from);
        Self { library, memory: Memory::new(memory::default_limit()), threads }
    }

    /// Limits what all running queries together hold in memory.
    pub fn with_memory_limit(self, bytes: usize) -> Self {
        Self { memory: Memory::new(bytes), ..self }
    }

    pub fn with_threads(self, threads: usize) -> Self {
        Self { threads: threads.max(1), ..self }
    }
}

impl Backend for LocalBackend {
    fn run(&self, plan: &PhysicalPlan, job: &Job) -> Result<Batches> {
        let context = Context::new(self.library.clone(), self.memory.clone(), self.threads, job.clone());
        let plan = plan.clone();
        let running = context.running();
        let batches = node::lazily(move || tasks::in_order(&Lowering::new(context).lower(&plan)?));
        Ok(Box::new(tasks::contain_panics(batches).inspect(move |_| _ = &running)))
    }

    fn parallelism(&self) -> usize {
        self.threads
    }
}
