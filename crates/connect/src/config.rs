//! The `Config` call.

use firesteel_plan::{ErrorClass, Result, error};
use firesteel_proto::config_request::operation::OpType;
use firesteel_proto::{ConfigRequest, ConfigResponse, KeyValue};
use firesteel_session::SparkSession;
use firesteel_session::settings::{Effect, Setting};

use crate::client::Client;
use crate::failure::required;

pub(crate) fn config(client: &Client, request: ConfigRequest) -> Result<ConfigResponse> {
    let spark = &client.spark;
    let mut response = respond!(client, ConfigResponse {});
    let each = |keys: Vec<String>, value: &dyn Fn(&str) -> Result<Option<String>>| {
        keys.into_iter().map(|key| Ok(KeyValue { value: value(&key)?, key })).collect::<Result<Vec<_>>>()
    };
    match required(request.operation.and_then(|operation| operation.op_type), "operation")? {
        OpType::Set(set) => response.warnings = set_all(spark, &set.pairs, set.silent())?,
        OpType::Unset(unset) => unset.keys.iter().try_for_each(|key| spark.unset_conf(key))?,
        OpType::Get(get) => response.pairs = each(get.keys, &|key| get_known(spark, key))?,
        OpType::GetOption(get) => response.pairs = each(get.keys, &|key| Ok(spark.conf(key)))?,
        OpType::GetWithDefault(get) => {
            let settings = spark.settings();
            response.pairs = get.pairs;
            for pair in &mut response.pairs {
                // PySpark's own defaults for these suit a JVM, so ours take their place.
                let is_tuned = Setting::find(&pair.key).is_some_and(|it| !it.key.starts_with("spark.sql."));
                let value = if is_tuned { spark.conf(&pair.key) } else { settings.get(&pair.key).map(str::to_owned) };
                pair.value = value.or(pair.value.take());
            }
        }
        OpType::GetAll(get) => {
            let pair = |(key, value): (&str, &str)| {
                Some(KeyValue { key: key.strip_prefix(get.prefix())?.to_owned(), value: Some(value.to_owned()) })
            };
            response.pairs = spark.settings().entries().filter_map(pair).collect();
        }
        OpType::IsModifiable(query) => {
            let is_modifiable = |key: &str| Setting::find(key).is_some_and(|setting| setting.effect != Effect::Static);
            response.pairs = each(query.keys, &|key| Ok(Some(is_modifiable(key).to_string())))?;
        }
    }
    Ok(response)
}

/// A session builder asks for silence, and then gets warnings. A refusal still fails, since results depend on it.
fn set_all(spark: &SparkSession, pairs: &[KeyValue], is_silent: bool) -> Result<Vec<String>> {
    let mut warnings = Vec::new();
    for pair in pairs {
        match required(pair.value.as_deref(), "value").and_then(|value| spark.set_conf(&pair.key, value)) {
            Err(error) if is_silent && error.class != ErrorClass::Unsupported => warnings.push(error.to_string()),
            outcome => outcome?,
        }
    }
    Ok(warnings)
}

fn get_known(spark: &SparkSession, key: &str) -> Result<Option<String>> {
    match spark.conf(key) {
        None if Setting::find(key).is_none() => {
            let key = format!("\"{key}\"");
            Err(error!(NoSuchElement, "SQL_CONF_NOT_FOUND", "The setting {sqlConf} has no value.", sqlConf = key))
        }
        value => Ok(value),
    }
}
