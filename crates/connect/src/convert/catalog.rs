//! `spark.catalog`.

use firesteel_plan::{Error, Result};
use firesteel_proto::catalog::CatType;
use firesteel_syntax::Query;

use super::Converter;

impl Converter<'_> {
    pub(super) fn catalog(&mut self, _call: CatType, _plan_id: Option<i64>) -> Result<Query> {
        Err(Error::not_built("spark.catalog"))
    }
}
