//! From messages to the unresolved tree.

mod catalog;
mod expression;
pub(crate) mod literal;
mod local;
mod pandas;
mod python;
mod relation;
mod sql;
pub(crate) mod types;
mod write;

use std::collections::HashMap;
use std::io::Read;

use bytes::Bytes;
use firesteel_plan::{Result, Settings, deep, fail};
use firesteel_proto::plan::{OpType, compressed_operation};
use firesteel_proto::{Plan, Relation};
use firesteel_session::{DataFrame, SparkSession};
use firesteel_syntax::{Name, Query, parse_name};
pub(crate) use sql::SqlOutcome;

use crate::MAX_MESSAGE_BYTES;
use crate::client::Client;
use crate::failure::{decode, invalid, required};

/// How deeply relations and expressions may nest, together.
const MAX_DEPTH: usize = 50_000;
/// The cache starts again once the requests that it holds on to are this large.
const MAX_CACHED_BYTES: usize = 32 << 20;

/// Converted relations by plan id. A client sends the whole plan with each request, and mostly the same one.
#[derive(Default)]
pub(crate) struct PlanCache {
    version: u64,
    bytes: usize,
    entries: HashMap<i64, (Bytes, Query)>,
}

/// What `DataFrame.observe` asks to be told.
pub(crate) struct Observation {
    pub name: String,
    pub plan_id: Option<i64>,
    pub metrics: DataFrame,
}

/// Converts the plans of one request.
pub(crate) struct Converter<'a> {
    pub client: &'a Client,
    pub spark: &'a SparkSession,
    pub observations: Vec<Observation>,
    settings: Settings,
    version: u64,
    /// The plans that subquery expressions refer to, by plan id.
    references: HashMap<i64, Bytes>,
    depth: usize,
    /// Counts the conversions that ran or noted something, which must happen again for the next request.
    effects: usize,
}

impl<'a> Converter<'a> {
    pub fn new(client: &'a Client, spark: &'a SparkSession) -> Self {
        let (version, mut plans) = (spark.engine().version(), client.plans.lock());
        if plans.version != version || plans.bytes > MAX_CACHED_BYTES {
            *plans = PlanCache { version, ..PlanCache::default() };
            spark.forget_analyzed_plans();
        }
        let (observations, references, depth, effects) = Default::default();
        Self { client, spark, observations, settings: spark.settings(), version, references, depth, effects }
    }

    pub fn root(&mut self, plan: OpType) -> Result<DataFrame> {
        let OpType::Root(relation) = plan else { return Err(invalid("a relation is needed, not a command")) };
        self.frame(&relation)
    }

    pub fn frame(&mut self, bytes: &Bytes) -> Result<DataFrame> {
        Ok(self.spark.frame(self.relation(bytes)?))
    }

    pub fn relation(&mut self, bytes: &Bytes) -> Result<Query> {
        let relation: Relation = decode(bytes)?;
        let plan_id = relation.common.and_then(|common| common.plan_id);
        if let Some(query) = plan_id.and_then(|id| self.cached(id, bytes)) {
            return Ok(query);
        }
        let (kind, effects) = (required(relation.rel_type, "relation")?, self.effects);
        let query = self.nested(|this| this.convert_relation(kind, plan_id))?;
        let query = query.with_plan_id(plan_id);
        let mut plans = self.client.plans.lock();
        // Even a plan that is not kept may have parts that are, and those hold on to the whole request.
        plans.bytes += if self.depth == 0 { bytes.len() } else { 0 };
        if let Some(id) = plan_id.filter(|_| self.effects == effects && plans.version == self.version) {
            plans.entries.insert(id, (bytes.clone(), query.clone()));
        }
        Ok(query)
    }

    /// Ids are unique only within one client process, so the bytes have to match too.
    fn cached(&self, plan_id: i64, bytes: &Bytes) -> Option<Query> {
        let plans = self.client.plans.lock();
        plans.entries.get(&plan_id).filter(|(known, _)| known == bytes).map(|(_, query)| query.clone())
    }

    fn nested<T>(&mut self, convert: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth >= MAX_DEPTH {
            fail!(Analysis, "PLAN_TOO_DEEP", "A plan may nest at most {MAX_DEPTH} relations and expressions.");
        }
        self.depth += 1;
        let converted = deep(|| convert(self));
        self.depth -= 1;
        converted
    }

    pub fn name(&self, text: &str) -> Result<Name> {
        parse_name(text, &self.settings).map_err(|error| error.in_sql(text))
    }
}

/// A relation or a command, decompressed if need be.
pub(crate) fn unpack(plan: Plan) -> Result<OpType> {
    let compressed = match required(plan.op_type, "plan")? {
        OpType::CompressedOperation(compressed) => compressed,
        plain => return Ok(plain),
    };
    let mut data = Vec::new();
    let decoder = zstd::Decoder::new(&compressed.data[..]).map_err(invalid)?;
    if decoder.take(MAX_MESSAGE_BYTES as u64 + 1).read_to_end(&mut data).map_err(invalid)? > MAX_MESSAGE_BYTES {
        return Err(invalid(format_args!("its plan is larger than {MAX_MESSAGE_BYTES} bytes")));
    }
    Ok(match compressed.op_type() {
        compressed_operation::OpType::Command => OpType::Command(decode(&data.into())?),
        _ => OpType::Root(data.into()),
    })
}

fn idents(names: &[String]) -> Name {
    names.iter().map(|name| name.as_str().into()).collect()
}

fn lower_keys(options: std::collections::BTreeMap<String, String>) -> firesteel_plan::sources::Options {
    options.into_iter().map(|(key, value)| (key.to_lowercase(), value)).collect()
}
